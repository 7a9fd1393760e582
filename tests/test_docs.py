"""Every example in the manual runs and prints what it says, and every link leads somewhere."""

import doctest
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
README = ROOT / "README.md"
INDEX = ROOT / "docs" / "index.md"
PAGES = [README, *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^ *```(.*?)\n(.*?)^ *```", re.DOTALL | re.MULTILINE)
CLAIM = re.compile(r"^\s*print\(.*\)  # (.*(?:[^.\n]|\.\.\.))$", re.MULTILINE)  # A sentence is only a remark.

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def run_command(line):
    from separatrix.cli import main

    if line.startswith("python3 -m venv"):  # .ci/run runs the README's, in new environments.
        assert f"\n{line}" in README.read_text(encoding="utf-8")
        return 0
    assert line.startswith("separatrix "), "No test runs this line. Fence it as text if it is only a synopsis."
    words = shlex.split(line, comments=True)
    if {"|", ">", "<", "&&"} & set(words):
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        return subprocess.run(line, shell=True, env=os.environ | {"PATH": path}).returncode
    return main(words[1:])


def assert_printed(claims, printed):
    for claim in claims:
        matches = (doctest.OutputChecker().check_output(claim, line, doctest.ELLIPSIS) for line in printed.splitlines())
        assert any(matches), f"{claim!r} is not a line of:\n{printed}"


@each_page
def test_the_examples_run(page, examples, tmp_path, monkeypatch, capsys):
    shutil.copytree(examples, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    names, printed = {}, ""
    for language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        assert language in ("python", "sh", "text", "text output")
        if language == "python":
            for optional in re.findall(r"^import (onnxruntime|mlflow)", code, re.MULTILINE):
                pytest.importorskip(optional)
            exec(compile(code, page.name, "exec"), names)
            assert_printed(CLAIM.findall(code), printed := capsys.readouterr().out)
        elif language == "sh":
            for line in filter(None, code.replace("\\\n", " ").splitlines()):
                assert run_command(line) == 0, line
            printed = capsys.readouterr().out
        elif language == "text output":
            assert_printed(code.splitlines(), printed)


def prose_of(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def links_of(page):
    """Each link's file and anchor."""
    links = re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)]*)\)", re.sub(r"`[^`\n]*`", "", prose_of(page)))
    return [((page.parent / file).resolve() if file else page, anchor) for file, anchor in links]


def anchors_of(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), flags=re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_the_links_lead_somewhere(page):
    assert not [link for link in links_of(page) if not link[0].exists()]
    assert not [(file.name, anchor) for file, anchor in links_of(page) if anchor and anchor not in anchors_of(file)]


@each_page
def test_the_files_that_it_names_exist(page):
    named = re.findall(r"(?<![\w/.])((?:tests|benchmarks|docs|src|\.ci)/[-\w/.]*\w)", page.read_text(encoding="utf-8"))
    assert not [name for name in named if not (ROOT / name).exists()]


def test_the_index_links_to_every_page():
    assert not set(PAGES[1:]) - {INDEX} - {file for file, _ in links_of(INDEX)}
    assert INDEX in {file for file, _ in links_of(README)}


def test_the_readme_sums_up_the_benchmarks(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["race.py", str(tmp_path / "race.svg")])
    runpy.run_path(str(ROOT / "docs" / "figures" / "race.py"), run_name="__main__")
    rows = capsys.readouterr().out
    assert rows.count("workloads") >= 3
    assert rows in README.read_text(encoding="utf-8"), "Run docs/figures/race.py, and paste its rows into the README."
