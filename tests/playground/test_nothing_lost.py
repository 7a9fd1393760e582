"""Whatever was typed or opened stays in the page and reaches the saved file, or the page says otherwise."""

import json

import pytest
from playground_page import expect, open_file, pixel, rows_marked, saved, settle, text

from separatrix.cli import main

PEOPLE = """id,height,weight,age,sex,remarks
1,180,80,30,m,"tall, calm"
2,160,55,25,f,NA
3,,60,41,f,'=unmeasured
4,175,78,52,m,
"""
HOMEWORK = "day,won,sunny,windy\nMon,1,Y,true\nTue,0,N,\nWed,,Y,false\nThu,0,N,false\n"


def add_point(page, across, up):
    page.focus("#plot")
    for key in "Escape", "ArrowUp", "Enter":
        page.keyboard.press(key)
    page.fill("#inspector [name=across]", across)
    page.fill("#inspector [name=up]", up)


def solved(tmp_path, capsys, content, *words):
    (tmp_path / "f.csv").write_text(content)
    assert main(["solve", words[0], str(tmp_path / "f.csv"), *words[1:], "--format", "json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_a_file_keeps_its_other_columns_and_rows_and_its_edits_outlast_a_change_of_axes(page):
    open_file(page, PEOPLE)
    assert saved(page) == PEOPLE
    add_point(page, "165", "58")
    edited = PEOPLE + ",165,58,,f,\n"
    assert saved(page) == edited
    expect(page.locator("#source-message")).to_contain_text("'id', 'age', 'remarks' empty in the 1 row")

    page.focus("#plot")
    for key in "n", "Delete", "n", "c":
        page.keyboard.press(key)
    edited = edited.replace('1,180,80,30,m,"tall, calm"\n', "").replace("25,f", "25,m")
    page.select_option("#source [name=across]", "age")
    expect(page.locator("#source-message")).to_contain_text("Left out 1 row with an empty cell. Such a row")
    assert saved(page) == edited
    page.select_option("#source [name=up]", "remarks")
    expect(page.locator("#source-message")).to_contain_text("write a number")
    page.reload()
    page.select_option("#source [name=across]", "height")
    expect(page.locator("#plot .name").first).to_have_text("height")
    expect(page.locator("#plot .point")).to_have_count(3)
    assert saved(page) == edited
    page.click("#undo")
    expect(page.locator("#source [name=across]")).to_have_value("age")


def test_a_table_keeps_its_file_and_spelling_through_edits_and_a_change_of_class(page):
    page.click("#rows-tab")
    open_file(page, HOMEWORK)
    expect(page.locator("#source-message")).to_contain_text("The class to predict is 'windy'")
    page.get_by_label("Row 1, column 2: yes").click()
    page.get_by_label("Query, column 2: yes").click()
    page.select_option("#source [name=target]", "won")
    expect(page.locator("#source-message")).to_contain_text("The class to predict is 'won'")
    assert saved(page) == HOMEWORK.replace("1,Y", "1,N") + ",?,N,\n"
    page.get_by_label("Name of column 2").fill("gusty")
    page.get_by_label("Remove column 1").click()
    page.click("#add-column")
    assert saved(page).split() == [
        "day,won,gusty,x2",
        "Mon,1,true,no",
        "Tue,0,,no",
        "Wed,,false,",
        "Thu,0,false,no",
        ",?,,",
    ]


def test_a_saved_table_comes_back_with_its_query_and_classes_and_solve_agrees(page, tmp_path, capsys):
    page.click("#rows-tab")
    page.click("#cure")
    page.get_by_label("Query, column 2: no").click()
    page.get_by_label("Name of the second class").fill("-bought")
    before, content = text(page, "#prediction"), saved(page)
    assert "clicked=-bought" in before.replace("−", "-")
    page.select_option("#preset", "manning")
    open_file(page, content)
    assert (text(page, "#prediction"), saved(page)) == (before, content)
    assert solved(tmp_path, capsys, content, "nb", "--target", "clicked")["posterior"]["-bought"] in before


def test_a_typed_coordinate_outlasts_a_click_on_the_plot_and_reaches_solve(page, tmp_path, capsys):
    first, empty = pixel(page, 0, 0), pixel(page, 0, 2)
    page.mouse.click(*first)
    page.fill("[name=across]", "-1/3")
    page.set_viewport_size({"width": 1280, "height": 801})
    page.mouse.click(*empty)
    page.fill("[name=up]", "1,5")
    page.mouse.click(*pixel(page, 1, 3))
    expect(page.locator("#typo")).to_contain_text("Point 7 cannot take '1,5'")
    page.fill("[name=up]", "3/2")
    page.touchscreen.tap(*pixel(page, 1, 1))
    lines = (content := saved(page)).split()
    assert (lines[1], lines[7:]) == ("'-1/3,0,-1", ["0,3/2,-1"])
    assert solved(tmp_path, capsys, content, "svm", "--target", "y")["boundary"] == "x1 = 3/2"


def test_the_page_plots_every_number_that_the_server_reads(page):
    numbers = ["1e-005", "1E+000", "+.5", "5.", "−1/03", "0." + "3" * 50]
    open_file(page, "a,b,c\n" + "".join(f"{number},{i},{'pq'[i > 2]}\n" for i, number in enumerate(numbers)))
    assert rows_marked(page, "support")
    places = page.locator("#plot .point circle").evaluate_all("(rings) => rings.map((ring) => ring.cx.baseVal.value)")
    unit = (places[3] - places[1]) / 4
    assert [1 + (place - places[1]) / unit for place in places] == pytest.approx(
        [0, 1, 0.5, 5, -1 / 3, 1 / 3], abs=0.01
    )


def test_the_page_saves_without_the_server_what_the_server_would(page, fetch, address):
    names = ["=1+1", 'a,"b";c', " @c", "-1e3", "＋é"]
    open_file(page, '\'{},"{}",{}\n-1/3,0,{}\n1,0,{}\n'.format(names[0], names[1].replace('"', '""'), *names[2:]))
    page.route("**/api/*", lambda route: route.abort())
    page.route("**/api/*/*", lambda route: route.abort())
    page.check("[value=soft]")
    expect(page.locator("#points-message")).to_contain_text(f"separatrix play --port {address.split(':')[2][:-1]}")
    for tab in "points", "rows":
        page.click(f"#{tab}-tab")
        state = page.evaluate(f"import('./{tab}.js').then((tab) => tab.{tab}Tab.store.state)")
        state["points"] = [[point["at"], point["side"]] for point in state.get("points", [])]
        assert saved(page) == fetch(address, f"/api/{tab}/save", state).body["csv"]


def test_unsaved_edits_are_not_replaced_undone_or_left_in_silence(page):
    def asks_before_leaving():
        return page.evaluate("!dispatchEvent(new Event('beforeunload', { cancelable: true }))")

    assert not asks_before_leaving()
    for x in 0, 0.5:
        page.mouse.click(*pixel(page, x, 2))
    expect(page.locator("#headline")).to_contain_text("point 8")
    page.click("#undo")
    settle(page)
    expect(page.locator("#verdict")).to_be_hidden()
    page.click("#redo")
    for replace in (
        lambda: page.select_option("#preset", "li"),
        lambda: open_file(page, PEOPLE),
        page.locator("#clear").click,
    ):
        replace()
        expect(page.locator("#source-message")).to_contain_text("Undo brings back your unsaved edits.")
        page.click("#undo")
        expect(page.locator("#plot .point")).to_have_count(8)
    assert asks_before_leaving()
    saved(page)
    assert not asks_before_leaving()


def test_a_double_click_removes_one_thing_and_clear_can_be_undone(page):
    open_file(page, "a,b,c\n0,0,p\n0,0,p\n1,1,q\n")
    settle(page)
    page.check("[value=erase]")
    page.mouse.dblclick(*pixel(page, 0, 0))
    expect(page.locator("#plot .point")).to_have_count(2)
    page.click("#rows-tab")
    page.get_by_label("Remove row 2").dblclick()
    page.get_by_label("Remove column 1").dblclick()
    expect(page.locator("#sheet tbody .is-true, #sheet tbody .is-false")).to_have_count(8 * 2)
    page.click("#clear-rows")
    expect(page.locator("#sheet tbody tr")).to_have_count(0)
    page.click("#undo")
    expect(page.locator("#sheet tbody tr")).to_have_count(8)
