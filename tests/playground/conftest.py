import http.client
import json
import re
import subprocess
import sys
from importlib.util import find_spec
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import pytest

PATIENCE = 120  # Seconds. The first request may wait for the solver to compile.

if not all(map(find_spec, ["starlette", "uvicorn", "pydantic"])):
    collect_ignore_glob = ["test_*.py"]


class Reply(NamedTuple):
    status: int
    headers: Any
    body: Any


@pytest.fixture(scope="session")
def address():
    """A playground of the tests' own, started as a user starts it."""
    command = [sys.executable, "-m", "separatrix", "play", "--no-browser", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
        finally:
            server.terminate()


@pytest.fixture(scope="session")
def fetch():
    """POST a body, as JSON if it is a dict, or GET without one."""

    def fetch(address, path, body=None, **headers):
        connection = http.client.HTTPConnection(urlsplit(address).netloc, timeout=PATIENCE)
        content = json.dumps(body) if isinstance(body, dict) else body
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request("GET" if body is None else "POST", path, content, headers)
        response = connection.getresponse()
        text = response.read().decode()
        connection.close()
        is_json = response.headers["content-type"] == "application/json"
        return Reply(response.status, response.headers, json.loads(text) if is_json else text)

    return fetch


@pytest.fixture(scope="session")
def plane():
    """A request about points of the two classes, with the model's settings as keywords."""
    from separatrix.playground.messages import Plane

    def plane(negative, positive, edit=None, **model):
        def point(side, *at):
            return {"side": side, "at": list(map(str, at))}

        points = [point(side, *at) for side, spots in enumerate((negative, positive)) for at in spots]
        if edit:
            # The edit is an old point and a new one, as (side, x, y) or None. The new one comes last.
            old, new = (each and point(*each) for each in edit)
            edit = {"row": len(points), "old": old, "new": new}
            points += [new] if new else []
        return Plane(points=points, model=model, edit=edit)

    return plane


@pytest.fixture
def screen():
    """A test gets another by taking it as a parameter."""
    return {"viewport": {"width": 1280, "height": 800}}


@pytest.fixture
def page(browser, address, screen):
    """The page with its first case drawn. It must not throw, break its policy, or ask any other host."""
    faults = []
    with browser.new_context(**screen, has_touch=True) as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: address not in request.url and faults.append(request.url))
        page.goto(address)
        page.wait_for_selector("#points[aria-busy=false]", timeout=1000 * PATIENCE)
        yield page
    assert faults == []
