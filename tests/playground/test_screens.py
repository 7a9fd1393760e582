"""The page on a laptop and on a phone, light and dark."""

import re

import pytest
from playground_page import expect, open_file, pixel, saved, settle

HIDDEN = """() => [
    ...document.querySelectorAll("main:not([hidden]) :is(table, textarea, .formula math)"),
].filter((node) => {
    if (node.matches("textarea")) return node.scrollHeight > node.clientHeight + 1;
    const box = node.closest(".scroll, .sheet, .formula");
    return box.scrollWidth > box.clientWidth + 1 || node.getBoundingClientRect().right > innerWidth;
}).map((node) => node.textContent.slice(0, 80))"""


on_a_phone = pytest.mark.parametrize(
    "screen", [{"viewport": {"width": 390, "height": 720}, "is_mobile": True}], ids=["phone"]
)


def yes_no_table(names, classes):
    rows = ([*("yes" if i * j % 3 else "no" for j in range(len(names))), classes[i % 2]] for i in range(14))
    return "".join(",".join(row) + "\n" for row in [[*names, "outcome"], *rows, [*["yes"] * len(names), "?"]])


def touch(page, *steps):
    """Each step holds the place of every finger."""
    session = page.context.new_cdp_session(page)
    kinds = ["touchStart", *["touchMove"] * (len(steps) - 1), "touchEnd"]
    for kind, spots in zip(kinds, [*steps, []], strict=True):
        fingers = [{"x": x, "y": y, "id": i} for i, (x, y) in enumerate(spots)]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})


def test_no_table_hides_at_1280_pixels(page):
    for tab in "points", "rows":
        page.click(f"#{tab}-tab")
        for preset in page.locator("#preset option:not([hidden])").all_text_contents():
            page.select_option("#preset", label=preset)
            settle(page)
            assert page.evaluate(HIDDEN) == [], preset
    page.fill("#alpha", "0")
    for names, classes in [
        ([f"has_the_word_number_{j}" for j in range(12)], ["definitely not unwanted mail", "unwanted mail"]),
        (["是否包含免费赠品字样", "发件人是否在通讯录中"], ["正常的电子邮件", "垃圾电子邮件"]),
    ]:
        open_file(page, yes_no_table(names, classes), f"{len(names)}.csv")
        expect(page.locator("#rows-working")).to_contain_text(names[-1])
        assert page.evaluate(HIDDEN) == [], names


def test_a_split_table_keeps_every_cell(page):
    open_file(page, "a,b,c\n" + "".join(f"{i}.37,{i * i % 7}.19,{i // 4}\n" for i in range(8)))
    page.select_option("[name=kernel]", "poly")
    settle(page)
    assert page.evaluate(HIDDEN) == []
    parts = page.locator("#points-working thead").all_inner_texts()
    gram = [heads.split()[1:] for heads in parts if re.fullmatch(r"row(\s+\d)+\s*", heads)]
    assert (len(gram) > 1, [head for heads in gram for head in heads]) == (True, list("12345678"))


def test_a_boundary_out_of_view_is_not_in_the_legend(page):
    page.mouse.click(*pixel(page, 0, 0))
    for _ in range(3):
        page.click("#zoom-in")
    expect(page.locator("#legend")).to_contain_text("no boundary in view")
    page.select_option("#preset", "manning")
    page.check("[value=bayes]")
    expect(page.locator("#points-message")).to_contain_text("Choose variances shared by the classes")
    expect(page.locator("#legend li")).to_have_count(0)


@on_a_phone
def test_a_phone_shows_the_answer_beside_the_data(page):
    expect(page.locator("#hint")).to_contain_text(re.compile("^Tap to add"), use_inner_text=True)
    page.touchscreen.tap(*pixel(page, 0, 2))
    expect(page.locator("#headline")).to_have_text("Adding point 7 did not move the boundary.")
    for part in "#plot", "#summary", "#legend", "#headline":
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    page.tap("#rows-tab")
    open_file(page, yes_no_table(["a", "b", "c"], ["p", "q"]))
    for part in "#prediction", "#posterior":
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    settle(page)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.evaluate("document.elementFromPoint(195, 700).closest('.result') !== null")


@on_a_phone
def test_a_swipe_scrolls_and_a_pinch_edits_nothing(page):
    (x, y), (u, v) = pixel(page, 0, 3), pixel(page, 3, 1)
    touch(page, *([(u + step, v - step), (x - step, y)] for step in range(0, 40, 10)))
    touch(page, *([(x + 60 + step, y), (x + 160 - step, y)] for step in range(0, 40, 10)))
    touch(page, *([(x + step, y)] for step in range(0, 80, 20)))
    touch(page, *([(x, y - step)] for step in range(0, 100, 20)))
    page.wait_for_function("() => scrollY > 0")
    expect(page.locator("#undo")).to_be_disabled()
    assert len(saved(page).split()) == 7


def test_both_themes_are_legible_and_the_choice_outlasts_a_reload(page):
    def luminance(selector, property):
        colour = page.locator(selector).first.evaluate("(node, name) => getComputedStyle(node)[name]", property)
        shares = [float(part) / (1 if "srgb" in colour else 255) for part in re.findall(r"[\d.]+", colour)[:3]]
        linear = [share / 12.92 if share <= 0.04045 else ((share + 0.055) / 1.055) ** 2.4 for share in shares]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]

    def contrast(front, back):
        low, high = sorted(luminance(*part) + 0.05 for part in (front, back))
        return high / low

    ground, region = ("html", "backgroundColor"), ("[data-path=positive]", "fill")
    for scheme in "light", "dark":
        page.emulate_media(color_scheme=scheme)
        assert (luminance(*ground) < 0.1) == (scheme == "dark")
        # WCAG asks 4.5 of text, and 3 of graphics.
        assert min(contrast((part, "color"), ground) for part in ("#hint", "#points-working td", ".message")) >= 4.5
        assert contrast(("#sheet .is-true", "color"), ("#sheet .is-true", "backgroundColor")) >= 4.5
        assert contrast(("[data-path=boundary]", "stroke"), region) >= 3
        assert contrast((".point[data-side='1'] path", "fill"), region) >= 3
    page.click("#theme")
    page.reload()
    assert luminance(*ground) == pytest.approx(1)
