"""The page in a real browser."""

import re

import pytest
from playground_page import boundary, expect, open_file, pixel, rows_marked, saved, settle, text


def test_presets_are_the_worked_cases(page, examples):
    assert text(page, "#summary") == "Boundaryx1=3/2,margin1/2=0.5"
    for preset, name in ("margin", "points"), ("xor", "xor"), ("xor01", "xor01"):
        page.select_option("#preset", preset)
        assert sorted(saved(page).replace("+", "").split()) == sorted((examples / f"{name}.csv").read_text().split())
    for preset, line in ("manning", "x1+2·x2=11/2"), ("li", "x1+x2=4"):
        page.select_option("#preset", preset)
        assert text(page, "#summary").replace("⋅", "·").startswith(f"Boundary{line},")


def test_one_point_leaves_the_boundary_one_moves_it_and_one_ends_it(page):
    first = boundary(page)
    page.check("#tools [value='1']")
    page.mouse.click(*pixel(page, 4, 0))
    expect(page.locator("#headline")).to_have_text("Adding point 7 did not move the boundary.")
    assert "=5.At1ormore" in text(page, "#why")
    assert boundary(page) == first

    page.mouse.click(*pixel(page, 1, 3))
    expect(page.locator("#headline")).to_have_text("Adding point 8 moved the boundary.")
    assert re.match("Boundary3.x1\\+x2=5,", text(page, "#summary"))
    assert boundary(page) not in ("", first)
    assert rows_marked(page, "support") == ["3", "4", "8"]
    assert "Thesupportvectorsarerows3,4and8." in text(page, "#points-working")

    page.click("#undo")
    assert boundary(page) == first
    page.mouse.click(*pixel(page, 0.5, 0))
    expect(page.locator("#points-message")).to_contain_text("No hard margin exists")
    assert (boundary(page), rows_marked(page, "blamed")) == ("", ["1", "2", "8"])
    expect(page.locator("#plot .point")).to_have_count(8)


def test_xor_is_solved_by_a_typed_feature_map(page):
    page.select_option("#preset", "xor")
    assert rows_marked(page, "blamed") == ["1", "2", "3", "4"]
    expect(page.locator("#plot .meeting path")).to_have_count(1)
    page.select_option("[name=kernel]", "map")
    page.fill("[name=features]", "x1, x1*(")
    settle(page)
    expect(page.locator("#points-message")).to_contain_text("x1, x1*(")
    expect(page.locator("#plot .point")).to_have_count(4)

    page.fill("[name=features]", "x1, x1*x2")
    assert re.fullmatch("Boundaryx1.x2=0,margin1", text(page, "#summary"))
    assert boundary(page)
    expect(page.locator("#points-message")).to_be_hidden()
    expect(page.locator("#space [data-path=boundary]")).to_have_attribute("d", re.compile(r"M-?\d+,5000,-?\d+,5000$"))


def test_the_feature_space_has_each_image_on_the_side_and_margin_of_its_class(page):
    page.mouse.click(*pixel(page, 2, 3))
    page.select_option("[name=kernel]", "map")
    page.fill("[name=features]", "x1, x2^2")
    settle(page)
    # A support vector lies on its class's dashed line, to 20 units in 10,000, and any other point no nearer.
    found = page.evaluate(
        """() => [...document.querySelectorAll("#space .point")].map((point) => {
            const name = ["negative", "positive"][point.dataset.side];
            const path = (name) => document.querySelector(`#space [data-path=${name}]`);
            const [region, line] = [path(name), path(`${name}_margin`)];
            const { x, y, width, height } = point.firstChild.getBoundingClientRect();
            const spot = new DOMPoint(x + width / 2, y + height / 2).matrixTransform(line.getScreenCTM().inverse());
            const [a, b, c, d] = line.getAttribute("d").slice(1).split(",").map(Number);
            const off = Math.abs((c - a) * (spot.y - b) - (d - b) * (spot.x - a)) / Math.hypot(c - a, d - b);
            return point.classList.contains("support") ? off < 20 : off < 20 || region.isPointInFill(spot);
        })"""
    )
    assert found == [True] * 7


def test_a_drag_among_many_points_ends_with_the_fine_picture_and_its_words(page):
    page.select_option("#preset", "clouds")
    page.select_option("[name=kernel]", "rbf")
    settle(page)
    box = page.locator("#plot .point circle").last.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    with page.expect_request(lambda request: "picture" in request.url and request.post_data_json["dragging"]):
        page.mouse.move(x - 60, y + 60, steps=4)
    page.mouse.up()
    dropped = boundary(page), text(page, "#legend")
    page.reload()
    assert (boundary(page), text(page, "#legend")) == dropped


def test_smoothing_mends_a_zero_count(page):
    page.click("#rows-tab")
    expect(page.locator("#veto")).to_contain_text("looking = yes never occurs with clicked = no.")
    assert text(page, "#prediction").endswith("=1.")
    page.locator("#smoothing [type=range]").fill("1")
    assert "=343/388" in text(page, "#prediction")
    expect(page.locator("#veto")).to_be_hidden()
    page.select_option("[name=smooths]", "yes")
    assert "=6912/7537" in text(page, "#prediction")
    page.select_option("#preset", "manning")
    assert {"81/15625", "16/729"} <= set(re.findall("81/15625|16/729", text(page, "#rows-working")))


def test_the_table_can_be_edited(page):
    page.click("#rows-tab")
    page.get_by_label("Row 2, column 1: no").click()
    # The joints are now 1/8 and 5/9 · 1/5 · 1/5 · 3/5.
    assert "=75/83" in text(page, "#prediction")
    page.get_by_label("Remove column 2").click()
    page.get_by_label("Remove row 1").click()
    page.get_by_label("Name of column 1").fill("browsing")
    page.click("#add-column")
    page.click("#add-row")
    lines = saved(page).split()
    assert (lines[:2], len(lines)) == (["browsing,free,x3,clicked", "yes,no,no,no"], 11)
    assert lines[-2:] == ["no,no,no,no", "yes,yes,,?"]


def test_a_drag_is_followed_judged_and_undone_as_one(page):
    first, start, end = boundary(page), pixel(page, 3, 1), pixel(page, 1, 3)
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=8)
    assert re.match("Boundary3.x1\\+x2=5,", text(page, "#summary"))
    page.mouse.up()
    expect(page.locator("#headline")).to_have_text("Moving point 6 moved the boundary.")
    page.keyboard.press("Control+z")
    assert boundary(page) == first
    page.mouse.click(*start, button="right")
    expect(page.locator("#headline")).to_have_text("Removing point 6 did not move the boundary.")


def test_the_keyboard_alone_will_do(page):
    page.focus("#plot")
    for key in "n", "Delete", "Enter", "ArrowRight", "c":
        page.keyboard.press(key)
    expect(page.locator("#spoken")).to_have_text(re.compile(r"Point 6, class \+1 at 0\.2?5, 0$"))
    page.fill("[name=up]", "2")
    page.fill("[name=across]", "1/3")
    page.keyboard.press("Enter")
    assert saved(page).split()[1:] == ["1,0,-1", "1,1,-1", "2,0,+1", "2,1,+1", "3,1,+1", "1/3,2,+1"]


def test_a_finger_adds_drags_and_erases(page):
    start, end = pixel(page, 0, 2), pixel(page, 1, 3)
    page.touchscreen.tap(*start)
    touches = page.context.new_cdp_session(page)
    for kind, spots in ("touchStart", [start]), ("touchMove", [end]), ("touchEnd", []):
        touches.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y} for x, y in spots]})
    settle(page)
    page.check("[value=erase]")  # Chromium can take a tap so soon after a swipe for a brake, and send no click.
    page.touchscreen.tap(*pixel(page, 3, 1))
    assert saved(page).split()[5:] == ["2,1,+1", "1,3,-1"]


@pytest.mark.parametrize(
    ("kind", "kernel", "legend"), [("soft", "rbf", "support vectors"), ("bayes", None, "90% sure")]
)
def test_models_without_an_exact_boundary_are_judged_too(page, kind, kernel, legend):
    page.check(f"[value={kind}]")
    if kernel:
        page.select_option("[name=kernel]", kernel)
    page.mouse.click(*pixel(page, 2, 3))
    expect(page.locator("#headline")).to_have_text("Adding point 7 moved the boundary.")
    expect(page.locator("#legend")).to_contain_text(legend)
    assert boundary(page)


def test_late_answers_are_dropped_and_no_queue_builds(page):
    held = []
    page.route("**/api/working", lambda route: held.append(route))
    for preset in "li", "xor", "manning":
        page.select_option("#preset", preset)
    page.wait_for_timeout(100)
    (late,) = held
    with page.expect_request("**/api/working") as newest:
        late.fulfill(json={"summary": "late"})
    assert newest.value.post_data_json["points"][-1]["at"] == ["2", "3"]
    expect(page.locator("#summary")).not_to_contain_text("late")
    page.unroute_all(behavior="ignoreErrors")


def test_the_first_compilation_is_explained_while_the_working_goes_on(page):
    held = []
    page.route("**/api/picture", lambda route: held.append(route))
    page.route("**/api/status", lambda route: route.fulfill(json={"solver": "compiling"}))
    page.select_option("#preset", "li")
    expect(page.locator("#solver")).to_contain_text("It happens once")
    expect(page.locator("#points-working")).to_contain_text("The support vectors are rows 1 and 2.")
    held[0].continue_()
    expect(page.locator("#solver")).to_be_hidden()


def test_points_outlast_a_bad_file_a_reload_and_a_lost_server(page):
    page.mouse.click(*pixel(page, 0, 2))
    open_file(page, "a,b,c\n1,2,p\n3,tall,q\n5,6,q\n")
    expect(page.locator("#source-message")).to_contain_text("'tall'")
    open_file(page, "0" * 2**21, "large.csv")
    expect(page.locator("#source-message")).to_contain_text("over 1 MiB")
    page.reload()
    settle(page)
    page.route("**/api/*", lambda route: route.abort())
    page.check("[value=soft]")
    expect(page.locator("#points-message")).to_contain_text("The server does not answer")
    expect(page.locator("#plot .point")).to_have_count(7)


@pytest.mark.parametrize(("tab", "title"), [("points", "#points-working"), ("rows", "#rows-working")])
def test_names_stay_text(page, tab, title):
    names = ["<script>alert(1)</script>", "$x^$ a_b & c", "<img src=x>", "<b>no</b>", "<i>yes</i>"]
    page.click(f"#{tab}-tab")
    open_file(page, "{},{},{}\n0,0,{}\n1,1,{}\n1,1,{}\n".format(*names, names[-1]), "<u>f.csv")
    settle(page)
    for name in names[:2] + names[3:]:
        expect(page.locator(title)).to_contain_text(name)
    expect(page.locator("body script, main img, body u, .working b, .working i")).to_have_count(0)


def test_a_large_file_has_its_columns_chosen_and_its_working_unfolded(page, examples):
    page.check("[value=soft]")
    open_file(page, (examples / "penguins.csv").read_text())
    page.select_option("#source [name=up]", "body_mass_g")
    expect(page.locator("#summary")).to_contain_text("body_mass_g")
    expect(page.locator("#plot .point")).to_have_count(333)
    expect(page.locator("#points-working")).to_be_empty()
    page.click("#steps summary")
    expect(page.locator("#points-working h2")).to_have_text("Soft-margin support vector machine")


def test_a_narrow_screen_needs_no_sideways_scrolling(page):
    page.set_viewport_size({"width": 360, "height": 700})
    for tab, preset in ("points", "clouds"), ("points", "xor01"), ("rows", "manning"):
        page.click(f"#{tab}-tab")
        page.select_option("#preset", preset)
        settle(page)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
