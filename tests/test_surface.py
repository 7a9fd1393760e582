"""Whatever is public stays, is listed in surface.txt, and is documented."""

import importlib
import inspect
import re
from pathlib import Path

import pytest
import surface

ROOT = Path(__file__).resolve().parent.parent
PAGES = {path.name: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]}
FLAG = r"(?<![\w-])--[a-z][-\w]*"


def code_in(text):
    return "\n".join(re.findall(r"```.*?```|`[^`\n]+`", text, flags=re.DOTALL))


def bare(word):
    """The name or flag alone, without its position, default or choice."""
    return re.split("[=:]", re.sub(r"^\d+:", "", word))[0]


@pytest.fixture(scope="module")
def declared():
    return surface.declared()


def test_nothing_promised_is_gone(declared):
    offered = declared | {name: set(dir(result)) for name, result in surface.results().items()}
    assert not surface.beyond(surface.promised(), offered)


def test_everything_public_is_promised(declared):
    assert not surface.beyond(declared, surface.promised()), "Make these private, or run: python tests/surface.py"


def namesakes_words(name):
    """The manual leaves a stand-in's parameters and attributes to scikit-learn's."""
    package, kind = [*re.split(r"[.(]", name), ""][:2]
    if package not in ("svm", "naive_bayes"):
        return set()
    namesake = getattr(importlib.import_module(f"sklearn.{package}"), kind, None)
    return set(re.findall(r"^\s*(\w+) :", namesake.__doc__, flags=re.MULTILINE)) if namesake else set()


def api_pages():
    """The site makes these from the public docstrings, and lists each method that has one."""
    for value in surface.functions_and_classes().values():
        yield value.__doc__
        for name, method in surface.own_methods(value).items() if inspect.isclass(value) else ():
            if method.__doc__ and method.__module__.startswith("separatrix"):
                yield f"`{name}` {method.__doc__}"


def test_the_manual_names_everything_promised():
    manual = "\n".join([*PAGES.values(), *(page.replace("``", "`") for page in api_pages())])
    named = set(re.findall(r"-[-\w]+|\w+", code_in(manual))) | {"-w"}  # It is written -wLABEL.
    unnamed = {
        name: lacking
        for name, words in surface.promised().items()
        if (lacking := {*map(bare, words), *re.findall(r"(\w+)\(\)$", name)} - named - namesakes_words(name))
    }
    assert not unnamed


def test_the_api_page_lists_every_name():
    listed = set(re.findall(r"\w+", code_in(PAGES["api.md"])))
    assert not {name for names in surface.exported().values() for name in names} - listed


def test_the_manual_names_no_flag_that_is_not_there(declared):
    flags = {bare(word) for words in declared.values() for word in words} | {"--help"}
    for script in (ROOT / "benchmarks").glob("*.py"):
        flags |= set(re.findall(FLAG, script.read_text(encoding="utf-8")))
    for name, text in PAGES.items():
        ours = (line for line in code_in(text).splitlines() if not re.search(r"\b(pip|pytest|dask|nvidia-smi) ", line))
        assert not set(re.findall(FLAG, " ".join(ours))) - flags, name


@pytest.mark.parametrize("name", surface.functions_and_classes())
def test_a_public_name_has_an_example_and_its_methods_a_docstring(name):
    value = surface.functions_and_classes()[name]
    assert ">>>" in value.__doc__
    if inspect.isclass(value) and name != "tables.Table":
        assert not [method for method, function in surface.own_methods(value).items() if not inspect.getdoc(function)]
