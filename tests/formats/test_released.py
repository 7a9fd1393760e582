"""Model files of every released format version open, and predict what they did. tests/saved_models.py adds to them."""

import json
import zipfile

import numpy as np
import pytest
from numpy.testing import assert_allclose
from saved_models import FILES, RELEASED, answers

from separatrix import NaiveBayes, load, save
from separatrix.cli import main
from separatrix.formats.model_file import VERSION
from separatrix.formats.registry import CLASSES
from separatrix.naive_bayes.choices import FAMILIES
from separatrix.svm.base import KernelMachine
from separatrix.svm.parameters import KERNEL_NAMES
from separatrix.tables.column import KINDS
from separatrix.tables.encoder import _PARTS

PATHS = sorted(RELEASED.glob("*/*.spx"))
CURRENT = [path for path in PATHS if path.parent.name == f"v{VERSION}"]


def short(path):
    return f"{path.parent.name}/{path.stem}"


def recorded(path):
    """The answers by method. The oldest files share one list, with each model's first method alone."""
    if path.with_suffix(".json").exists():
        return json.loads(path.with_suffix(".json").read_text())
    return {None: json.loads((path.parent / "answers.json").read_text())[path.stem]}


@pytest.mark.parametrize("path", PATHS, ids=short)
def test_a_released_file_predicts_as_it_did_also_once_saved_again(path, tmp_path):
    save(load(path), tmp_path / "again.spx")
    for model in map(load, (path, tmp_path / "again.spx")):
        given = answers(model, path.stem)
        for method, expected in recorded(path).items():
            found = given[method or next(iter(given))]
            if np.asarray(expected).dtype.kind == "f":
                assert_allclose(found, expected, rtol=1e-9, atol=1e-9)
            else:
                assert repr(found) == repr(expected)  # True is not 1.


@pytest.mark.parametrize("path", [path for path in PATHS if path.stem.partition("-")[0] in FILES], ids=short)
def test_the_command_line_reads_its_old_files(path, tmp_path, capsys):
    (tmp_path / "data").write_text(FILES[path.stem.partition("-")[0]], encoding="utf-8")
    assert main(["predict", str(path), str(tmp_path / "data")]) == 0
    printed = [line.split(",")[0] for line in capsys.readouterr().out.splitlines()[1:7]]
    expected = recorded(path)["predict"]
    assert [type(expected[0])(cell) for cell in printed] == pytest.approx(expected)


def classes_in(path):
    found = set()
    with zipfile.ZipFile(path) as archive:
        json.loads(archive.read("manifest.json"), object_hook=lambda node: found.add(node.get("class")))
    return found


def test_the_current_version_has_a_file_of_every_kind():
    models = [load(path) for path in CURRENT]
    estimators = [getattr(model, "estimator_", model) for model in models]
    machines = [each for each in estimators if isinstance(each, KernelMachine)]
    choices = [choice for each in estimators if isinstance(each, NaiveBayes) for choice in each.columns_.values()]
    parts = {type(part) for model in models if getattr(model, "encoder_", None) for part in model.encoder_.parts}
    lacking = [
        *set(CLASSES).difference(*map(classes_in, CURRENT)),
        *set(KERNEL_NAMES).difference(each.kernel for each in machines if isinstance(each.kernel, str)),
        *set(FAMILIES).difference(choice if isinstance(choice, str) else choice[0] for choice in choices),
        *set(KINDS).difference(*(model.schema_.kinds for model in models if hasattr(model, "schema_"))),
        *(name for name, part in _PARTS.items() if part not in parts),
    ]
    assert not lacking, "Add a model with each of these to tests/saved_models.py, and run that file."
