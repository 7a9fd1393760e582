"""Times a drag among 200 points in headless Chromium, from each mouse event to the frame that shows its boundary.

The mouse does not wait for answers, so the times include those of requests already in flight.
Run it with Chromium on PATH: python benchmarks/playground.py
"""

import math
import os
import re
import shutil
import subprocess
import sys
import time

import numpy as np
from playwright.sync_api import Page, sync_playwright

TARGET_MS, PERCENTILE = 100, 95
POINTS, MOVES, MOVES_PER_SECOND = 200, 120, 60
# The model, its kernel, and how far apart the classes' centres are.
CASES = [
    ("hard", "linear", 8),
    ("hard", "linear", 2),
    ("soft", "linear", 2),
    ("soft", "poly", 2),
    ("soft", "rbf", 2),
    ("hard", "rbf", 8),
    ("hard", "rbf", 2),
    ("soft", "laplacian", 2),
    ("soft", "map", 2),
    ("bayes", None, 2),
]
STOPWATCH = """() => {
    const plot = document.getElementById("plot");
    Object.assign(window, { waiting: [], delays: [] });
    // Only a move that changes the point asks for a redraw, and it does so before its event is over.
    addEventListener("statechange", () => window.moved && waiting.push({ from: moved.timeStamp, by: moved.seen }));
    plot.parentNode.addEventListener("pointermove", ({ timeStamp }) => {
        window.moved = { timeStamp, seen: performance.now() };
    }, true);
    plot.parentNode.addEventListener("pointermove", () => { window.moved = null; });
    plot.addEventListener("redraw", ({ detail: askedAt }) => {
        const shown = waiting.filter(({ by }) => by <= askedAt);
        waiting = waiting.slice(shown.length);
        // A task that is queued from an animation frame runs once that frame is painted.
        const record = () => delays.push(...shown.map(({ from }) => performance.now() - from));
        requestAnimationFrame(() => setTimeout(record));
    });
}"""


def clouds(distance: float) -> bytes:
    spots = np.random.default_rng(0).normal(size=(POINTS, 2))
    lines = [f"{x + distance * (i % 2):.2f},{y:.2f},{i % 2}" for i, (x, y) in enumerate(spots)]
    return "\n".join(["x1,x2,y", *lines]).encode()


def drag(page: Page, kind: str, kernel: str | None, distance: float) -> list[float]:
    """The delay of each move, in milliseconds, as the last point goes round in circles."""
    page.set_input_files("#file", {"name": "clouds.csv", "mimeType": "text/csv", "buffer": clouds(distance)})
    page.wait_for_selector(f"#plot .point >> nth={POINTS - 1}")
    page.uncheck("#snap")
    page.check(f"[value={kind}]")
    if kernel:
        page.select_option("[name=kernel]", kernel)
    page.wait_for_selector("#points[aria-busy=false]")
    box = page.locator("#plot .point circle").last.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.evaluate(STOPWATCH)
    page.mouse.move(x, y)
    page.mouse.down()
    began = time.perf_counter()
    for move in range(1, MOVES + 1):
        page.mouse.move(x + 60 * math.cos(move / 10) - 60, y + 60 * math.sin(move / 10))
        time.sleep(max(0, began + move / MOVES_PER_SECOND - time.perf_counter()))
    while page.evaluate("waiting.length"):
        time.sleep(0.1)
    time.sleep(0.2)
    return page.evaluate("delays")


def main() -> int:
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        sys.exit("This benchmark needs Chromium on PATH.")
    command, met = [sys.executable, "-m", "separatrix", "play", "--no-browser", "--port", "0"], []
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server, sync_playwright() as driver:
        try:
            address = re.search(r"http://\S+", server.stdout.readline())[0]
            browser = driver.chromium.launch(
                executable_path=chromium,
                chromium_sandbox=not (hasattr(os, "geteuid") and os.geteuid() == 0),
                args=["--disable-gpu", "--disable-quic", "--disable-background-networking"],
            )
            print(f"median  {PERCENTILE}%  worst (ms), target {TARGET_MS} ms")
            for kind, kernel, distance in CASES:
                page = browser.new_page(viewport={"width": 1366, "height": 768})
                page.set_default_timeout(300_000)  # The solver may have to compile first.
                page.goto(address)
                delays = drag(page, kind, kernel, distance)
                page.close()
                median, most, worst = np.percentile(delays, [50, PERCENTILE, 100])
                is_fast = most < TARGET_MS
                met.append(is_fast)
                name = f"{kind} {kernel or ''}".strip() + (", apart" if distance > 4 else ", overlapping")
                print(f"{median:6.0f} {most:4.0f} {worst:6.0f}  {'ok  ' if is_fast else 'SLOW'}  {name}", flush=True)
        finally:
            server.terminate()
    return 0 if all(met) else 1


if __name__ == "__main__":
    os.environ.setdefault("SEPARATRIX_COMPILE", "always")  # Or the warm-up would run on NumPy.
    sys.exit(main())
