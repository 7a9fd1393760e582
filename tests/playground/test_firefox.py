"""The main scenario in Firefox. Playwright drives only its own build, so this speaks WebDriver BiDi directly."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

PATIENCE = 120  # Seconds.
PREFERENCES = {"browser.download.folderList": 2, "browser.download.alwaysOpenPanel": False}


class Firefox:
    def __init__(self, socket):
        self.socket, self.count, self.events = socket, 0, []
        self.send("session.new", capabilities={})
        self.context = self.send("browsingContext.create", type="tab")["context"]

    def send(self, method, **parameters):
        self.count += 1
        self.socket.send(json.dumps({"id": self.count, "method": method, "params": parameters}))
        while (reply := json.loads(self.socket.recv(PATIENCE)))["type"] == "event":
            self.events.append(reply)
        assert reply["type"] == "success", reply
        return reply["result"]

    def event(self):
        return (self.events.pop(0) if self.events else json.loads(self.socket.recv(PATIENCE)))["params"]

    def evaluate(self, expression):
        found = self.send("script.evaluate", expression=expression, target={"context": self.context}, awaitPromise=True)
        assert found["type"] == "success", found
        return found["result"]

    def value(self, expression, once="true"):
        """Waits until every answer has come, and ``once`` holds."""
        script = f"""(async () => {{
            const $ = (selector) => document.querySelector(selector);
            const all = (selector) => [...document.querySelectorAll(selector)];
            do await new Promise((resolve) => setTimeout(resolve, 20));
            while (!($("main[aria-busy=false]:not([hidden])") && {once}));
            return JSON.stringify({expression});
        }})()"""
        return json.loads(self.evaluate(script)["value"])

    def text(self, selector):
        return self.value(f"$({selector!r}).textContent.replace(/\\s+/g, ' ').trim()")

    def centre(self, selector):
        box = self.value(f"$({selector!r}).getBoundingClientRect()")
        return complex(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    def press(self, *path):
        """A click, or a drag along the path."""
        first, *rest = ({"type": "pointerMove", "x": round(spot.real), "y": round(spot.imag)} for spot in path)
        self.act("pointer", [first, {"type": "pointerDown", "button": 0}, *rest, {"type": "pointerUp", "button": 0}])

    def click(self, selector):
        self.press(self.centre(selector))

    def fill(self, selector, text):
        self.click(selector)
        self.evaluate("document.activeElement.select()")
        self.act("key", [{"type": kind, "value": key} for key in text for kind in ("keyDown", "keyUp")])

    def act(self, kind, actions):
        self.send(
            "input.performActions", context=self.context, actions=[{"type": kind, "id": kind, "actions": actions}]
        )


@pytest.fixture
def firefox(address, tmp_path):
    client = pytest.importorskip("websockets.sync.client")
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if program is None:
        pytest.skip("Firefox is not on PATH")
    (profile := tmp_path / "profile").mkdir()
    preferences = PREFERENCES | {"browser.download.dir": str(tmp_path)}
    (profile / "user.js").write_text("".join(f"user_pref({json.dumps(pair)[1:-1]});\n" for pair in preferences.items()))
    command = [
        program,
        "--headless",
        "--no-remote",
        "--profile",
        profile,
        "--remote-debugging-port",
        "0",
        "about:blank",
    ]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            endpoint = next(found[0] for line in process.stderr if (found := re.search(r"ws://\S+", line)))
            with client.connect(f"{endpoint}/session", proxy=None, open_timeout=PATIENCE) as socket:
                firefox = Firefox(socket)
                viewport = {"width": 1280, "height": 800}
                firefox.send("browsingContext.setViewport", context=firefox.context, viewport=viewport)
                firefox.send("browsingContext.navigate", context=firefox.context, url=address, wait="complete")
                yield firefox
        finally:
            process.terminate()


def test_the_main_scenario(firefox):
    zero, one = (firefox.centre(f"#plot .point:nth-child({row}) circle") for row in (1, 3))

    def pixel(x, y):
        return zero + complex(x * (one - zero).real, y * (one - zero).imag)

    firefox.click("#tools [value='1']")
    firefox.press(pixel(4, 0))
    assert firefox.text("#headline") == "Adding point 7 did not move the boundary."
    firefox.press(pixel(4, 0), pixel(3, 2), pixel(1, 3))
    assert firefox.text("#headline") == "Moving point 7 moved the boundary."
    assert re.match(r"Boundary 3.x1\+x2=5,", firefox.text("#summary"))
    assert firefox.value("all('#plot .support text').map((label) => label.textContent)") == ["3", "4", "7"]
    assert firefox.value("$('#plot [data-path=boundary]').getTotalLength()") > 0

    firefox.fill("[name=across]", "-1/3")
    firefox.press(pixel(0.5, 0))
    assert firefox.text("#points-message").startswith("No hard margin exists")
    firefox.send("session.subscribe", events=["browsingContext.downloadEnd"])
    firefox.click("#save")
    path = firefox.event()["filepath"]
    assert Path(path).read_text().split()[7:] == ["'-1/3,3,+1", "0.5,0,+1"]
    firefox.click("#clear")
    field = firefox.evaluate("document.getElementById('file')")
    firefox.send("input.setFiles", context=firefox.context, element={"sharedId": field["sharedId"]}, files=[path])
    assert firefox.value("all('#plot .point').length", once="$('#plot .point')") == 8
    assert firefox.text("#source-message").startswith("Read 8 rows of points.csv.")

    firefox.click("#rows-tab")
    assert firefox.value("all('#rows :is(.sheet, .scroll)').filter((box) => box.scrollWidth > box.clientWidth)") == []
    firefox.click("#cure")
    assert firefox.text("#posterior") == "clicked = yes88.4%clicked = no11.6%"
