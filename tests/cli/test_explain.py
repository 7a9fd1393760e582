import re

import pytest


def weights(table):
    """Each line's first cell and weight."""
    return {
        name: float(weight) for name, weight in re.findall(r"^  (\S+(?: \S+)*)  .*?([+-]\d+\.\d{3})\b", table, re.M)
    }


def test_naive_bayes_evidence_by_hand(run, fitted, weather):
    out = run("explain", fitted(weather, "-t", "play", "--model", "nb", "--alpha", "0"), weather, "--row", 2).out
    assert out.startswith("Row 2 of weather.csv is predicted as yes.")
    # The logarithms of 3/2, 1/(1/2), (2/3)/(1/2) and their product, 4.
    assert weights(out) == {"(prior)": 0.405, "air": 0.693, "sky": 0.288, "Total": 1.386}
    assert "│" + "█" * 12 in out


def test_a_veto_is_named_with_its_cure(run, fitted, weather):
    out = run("explain", fitted(weather, "-t", "play", "--model", "nb", "--alpha", "0"), weather, "--row", 5).out
    assert "'windy' never occurs with class 'yes'" in out
    assert "--alpha 1" in out


def test_a_row_that_every_class_vetoes_says_so(run, fitted, write):
    model = fitted(write("d.csv", "a,b,y", "p,r,one", "q,s,two"), "-t", "y", "--model", "nb", "--alpha", "0")
    out = run("explain", model, write("q.csv", "a,b", "p,s")).out
    assert "Every class is ruled out" in out
    assert "nan" not in out


def test_missing_and_unseen_cells_weigh_nothing(run, fitted, weather, write):
    out = run("explain", fitted(weather, "-t", "play", "--model", "nb"), write("q.csv", "sky,air", "hail,")).out
    assert "hail (not seen in training)" in out
    assert "(missing)" in out
    assert weights(out) == {"(prior)": 0.405, "sky": 0, "air": 0, "Total": 0.405}


def test_text_is_explained_by_word_and_the_unlisted_are_summed(run, fitted, write):
    data = write("d.csv", "note,y", "win win cash now,spam", "see you at lunch now,ham")
    model = fitted(data, "-t", "y", "--model", "nb", "--kind", "note=text")
    short, full = run("explain", model, data, "--top", 1).out, run("explain", model, data).out
    assert '"win" ×2' in short
    assert "(2 others)" in short
    assert weights(short)["Total"] == weights(full)["Total"]


def test_two_points_pull_by_hand(run, fitted, write):
    data = write("d", "-1 1:1", "+1 1:5")
    out = run("explain", fitted(data, "--kernel", "linear", "-C", "10"), data, "--row", 2).out
    # f(x) = x/2 - 3/2, and each multiplier is 1/8.
    assert "+1.000 against -1" in out
    assert weights(out.split("\n\n")[1]) == {"(intercept)": -1.5, "feature 1": 2.5, "Total": 1}


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_every_svm_table_adds_up_to_the_decision_value(kernel, run, fitted, penguins):
    out = run("explain", fitted(penguins, "-t", "species", "--kernel", kernel), penguins, "--row", 300).out
    verdict, *tables = out.split("\n\n")
    assert "predicted as Chinstrap" in verdict
    assert [table.split()[0] for table in tables] == ["Each" if kernel == "linear" else "How", "The"]
    decision = float(re.search(r"value is (\S+)", verdict)[1])
    for table in map(weights, tables):
        assert table.pop("Total") == pytest.approx(decision, abs=0.0011)
        assert sum(table.values()) == pytest.approx(decision, abs=0.0005 * (len(table) + 1))


@pytest.mark.parametrize(("row", "message"), [(6, "use 1 to 5"), (0, "--row")])
def test_a_row_outside_the_file_is_refused(row, message, refused, fitted, weather):
    assert message in refused("explain", fitted(weather, "-t", "play", "--model", "nb"), weather, "--row", row)
