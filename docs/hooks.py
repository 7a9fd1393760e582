"""What MkDocs needs to build the site from pages that also read well in the repository, and from plain docstrings."""

import ast
import re
from pathlib import Path

import griffe
from mkdocs.structure.files import File

ROOT = Path(__file__).resolve().parent.parent
PACKAGES = {
    ".".join(stub.parent.relative_to(ROOT / "src").parts): stub
    for stub in sorted((ROOT / "src").rglob("__init__.pyi"), key=lambda stub: stub.parent)
}
DOCTEST = re.compile(r"^>>> .*(?:\n.+)*", re.MULTILINE)


def public_names(package):
    """Those that a package's stub imports, less any that it only passes on from a package with its own page."""
    imports = [line for line in ast.parse(PACKAGES[package].read_text()).body if isinstance(line, ast.ImportFrom)]
    own = [line for line in imports if line.module and f"{package}.{line.module}" not in PACKAGES]
    return sorted((name.name for line in own for name in line.names), key=str.lower)


ADDRESSES = {name: f"api/{package}.md#{package}.{name}" for package in PACKAGES for name in public_names(package)}


def on_config(config):
    (section,) = (entry["Python API"] for entry in config.nav if "Python API" in entry)
    section += [{package: f"api/{package}.md"} for package in PACKAGES]


def on_files(files, config):
    """Add a page for each package, and the examples, to which pages link."""
    for package in PACKAGES:
        lines = [f"# {package}", *(f"::: {package}.{name}" for name in public_names(package))]
        files.append(File.generated(config, f"api/{package}.md", content="\n\n".join(lines)))
    for example in filter(Path.is_file, (ROOT / "examples").iterdir()):
        files.append(File.generated(config, f"examples/{example.name}", abs_src_path=str(example)))


def on_page_markdown(markdown, page, **_):
    """Point each name in api.md, and each link such as [`SVC`](api.md), at its docstring."""
    for name, address in ADDRESSES.items():
        link = f"[`{name}`]({address})"
        markdown = markdown.replace(f"[`{name}`](api.md)", link)
        if page.file.src_uri == "api.md":
            markdown = re.sub(rf"(?<=[|,] )`{name}`", link, markdown)
    return markdown.replace("```text output", "```{.text .output .no-copy}").replace("](../examples/", "](examples/")


class Doctests(griffe.Extension):
    """Fence the examples in docstrings, which Markdown would take for quotations."""

    def on_instance(self, *, obj, **_):
        if obj.docstring:
            text = re.sub(r" +# doctest:.*", "", obj.docstring.value)
            obj.docstring.value = DOCTEST.sub(r"```pycon\n\g<0>\n```", text)
