import json

import pytest

QUERY = "Chinese Chinese Chinese Tokyo Japan"
MANNING = "docID,words in document,in China?\n1,Chinese Beijing Chinese,yes\n2,Chinese Chinese Shanghai,yes\n"
MANNING += "3,Chinese Macao,yes\n4,Tokyo Japan Chinese,no\n"


@pytest.fixture
def record(run):
    def record(*words):
        status, out, err = run("solve", "nb", *words, "--format", "json")
        assert status == 0, err
        return json.loads(out)

    return record


@pytest.mark.parametrize(
    ("last_row", "flags"),
    [
        ("", ["-q", QUERY]),
        ("", ["-q", "chinese, CHINESE; Chinese = Tokyo... (Japan) and Paris!"]),
        ("", ["-q", f"words in document={QUERY}"]),
        ("", ["-q", QUERY, "--family", "text"]),
        ("", ["-q", QUERY, "--family", "multinomial"]),
        (f"5,{QUERY},?\n", []),
    ],
)
def test_sentences(record, tmp_path, last_row, flags):
    (tmp_path / "t.csv").write_text(MANNING + last_row)
    result = record("t.csv", "-t", "last", *flags)
    assert (result["joint"], result["measurements"]) == ({"yes": "81/268912", "no": "8/59049"}, [])


def test_the_working_for_sentences(run, record, examples):
    words = [str(examples / "china.csv"), "-t", "class", "-q", QUERY + " Paris"]
    out = " ".join(run("solve", "nb", *words).out.split())
    assert all(part in out for part in ["(5 + 1)/(8 + 6) = 6/14", "3/4 × (6/14)³ × 1/14 × 1/14", "“paris”", "0.6898"])
    assert record(*words, "--family", "bernoulli")["joint"]["china"] == "81/15625"


def test_categories_of_two_words_stay_whole(record, tmp_path):
    (tmp_path / "t.csv").write_text("sky,y\nlight rain,p\nheavy rain,q\nclear sky,p\n")
    for query in ("sky=light rain", "light rain"):
        assert record("t.csv", "-t", "y", "-q", query)["likelihoods"]["p"] == {"sky": "2/5"}


def test_measurements_are_not_taken_for_categories_in_silence(run, examples):
    words = ["solve", "nb", str(examples / "heights.csv"), "-t", "sex", "-q", "height=6,weight=130,foot=8"]
    _, out, err = run(*words)
    assert "height, weight and foot were treated as categories" in err
    assert "--family gaussian" in " ".join(out.partition("Answer")[2].split())
    assert "numbers in foot were" in run(*words, "--family", "height=gaussian", "--family", "weight=gaussian").err
    assert not run(*words, "--family", "categorical").err
    _, out, err = run(*words, "--family", "gaussian", "--ddof", "1")
    assert ("Predict sex = female, with P(sex = female | x) ≈ 0.99999." in out, err) == (True, "")


def test_a_zero_outside_the_query_leaves_no_false_statement(run, tmp_path):
    rows = "shhw0 shhs0 ohhw1 rmhw1 rcnw1 rcns0 ocns1 smhw0 scnw1 rmnw1 smns1 omhs1 ohnw1 rmhs0"
    (tmp_path / "t.csv").write_text("\n".join(["sky,heat,damp,wind,play", *map(",".join, rows.split())]))
    out = " ".join(run("solve", "nb", "t.csv", "-t", "play", "-q", "s,c,h,s", "--alpha", "0").out.split())
    assert "1176/4201 ≈ 0.2799, the posterior of class 1 with Laplace smoothing" in out
    assert "as asked is still P(1 | x) = 125/611" in out
    assert "found above" not in out


@pytest.mark.parametrize(
    "text",
    [
        "Exercise 3\nP(spam)=0,4\nP(free|spam) = 80 %; P(free | ham) = 1 / 10.\n\n# More\n"
        "P(sky=blue|spam)=.5, P(sky=blue|ham)=.25",
        "event,probability\nP(y=spam),0.4\nP(free|y=spam),0.8\nP(not free|y=ham),0.9\n"
        "P(sky=blue|spam),1/2\nP(sky=blue|ham),1/4",
        ",spam,ham\nprior,40%,60%\nfree,0.8,0.1\nsky=blue,0.5,0.25\nsky=grey,0.5,0.75\n",
        "column;value;spam;ham\nPrior;;0,4;\nfree;1;0,8;0,1\nsky;blue;0,5;0,25\n;grey;0,5;0,75\n",
        "ham,value,spam,column\n,,0.4,prior\n0.1,1,0.8,free\n0.25,blue,0.5,sky\n0.75,grey,0.5,Sky\n",
        "class,prior,free,sky=blue\nspam,0.4,0.8,0.5\nham,0.6,0.1,0.25\n",
        "class,column,value,p\nspam,prior,,0.4\nspam,free,,0.8\nham,free,,0.1\nspam,sky,blue,0.5\nham,sky,blue,0.25\n",
    ],
)
def test_probabilities_as_people_write_them(record, tmp_path, text):
    (tmp_path / "p.csv").write_text(text)
    assert record("--given", "p.csv", "-q", "free=1,sky=blue")["joint"] == {"ham": "3/200", "spam": "4/25"}


def test_probabilities_in_flags(record, examples):
    test = ["--given", "P(+ | ill) = 99%", "--given", "P(+ | ¬ill) = 5%", "-q", "+"]
    assert record(*test, "--prior", "ill=1%")["posterior"] == {"ill": "1/6", "not ill": "5/6"}
    assert record(*test, "--prior", "equal")["posterior"]["ill"] == "99/104"
    tennis = record("--given", str(examples / "tennis_probabilities.csv"), "-q", "sunny, cool, high, strong")
    assert tennis["posterior"]["yes"] == "125/611"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--given", "p.txt", "-q", "free"], "p.txt, line 2: P(free | spam) is '1.8'"),
        (["--given", "P(a|b)=0.1, P(a|c)=0.2", "-q", "a"], "No priors are given"),
        (["--given", "P(a|b)=0.1, P(a|c)=0.2", "-q", "a", "--prior", "b=0.5,c=0.6"], "sum to 1.1, not 1"),
        (["--given", "P(a|b)=0.1, P(a|c)=0.2, P(b)=0.5", "-q", "d=1"], "no column 'd'"),
        (["--given", "P(a|b)=0.1, P(a|b)=0.2, P(a|c)=0.2", "-q", "a"], "given twice"),
        (["--given", "P(a|b)=0.1 or so", "-q", "a"], "Cannot read 'or so'"),
        (["--given", "P(a,d|b)=0.1", "-q", "a"], "joins several events"),
        (["--given", "p.txt", "-q", "a", "--alpha", "2"], "not counted"),
        (["--given", "p.txt"], "--query"),
        (["--given", "nowhere.csv", "-q", "a"], "nowhere.csv"),
        (["p.txt", "--given", "p.txt", "-q", "a"], "either"),
        (["-q", "a"], "either"),
    ],
)
def test_mistakes(refused, tmp_path, words, message):
    (tmp_path / "p.txt").write_text("P(spam) = 0.4\nP(free | spam) = 1.8\n")
    assert message in refused("solve", "nb", *words)
