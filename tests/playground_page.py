"""Reading and working the playground's page, for its tests."""

import pytest

expect = pytest.importorskip("playwright.sync_api").expect


def settle(page):
    page.wait_for_selector("main[aria-busy=false]:not([hidden])")


def text(page, selector):
    """What an element says once every answer has come, without spaces. A fraction reads as 3/2."""
    settle(page)
    return page.locator(selector).evaluate(
        """(node) => {
            const copy = node.cloneNode(true);
            for (const fraction of copy.querySelectorAll("mfrac")) fraction.firstChild.after("/");
            return copy.textContent.replace(/\\s/g, "");
        }"""
    )


def boundary(page):
    settle(page)
    return page.get_attribute("#plot [data-path=boundary]", "d")


def rows_marked(page, mark):
    settle(page)
    return page.locator(f"#plot .point.{mark} text").all_text_contents()


def pixel(page, x, y):
    """Where (x, y) is on the screen, going by the first case's point 1 at (0, 0) and point 3 at (1, 1)."""
    zero, one = (page.locator("#plot .point circle").nth(row).bounding_box() for row in (0, 2))
    return [zero[axis] + zero["width"] / 2 + (one[axis] - zero[axis]) * at for axis, at in (("x", x), ("y", y))]


def saved(page):
    with page.expect_download() as download:
        page.click("#save")
    return download.value.path().read_text(encoding="utf-8-sig")


def open_file(page, content, name="f.csv"):
    page.set_input_files("#file", {"name": name, "mimeType": "text/csv", "buffer": content.encode()})
    expect(page.locator("#source-message")).to_contain_text(name)
