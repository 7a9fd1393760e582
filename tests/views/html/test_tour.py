import pytest

nbclient = pytest.importorskip("nbclient")
nbformat = pytest.importorskip("nbformat")


def test_the_example_notebook_runs_and_shows_its_results(examples, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbformat.read(examples / "tour.ipynb", as_version=4)
    client = nbclient.NotebookClient(notebook, timeout=600, resources={"metadata": {"path": str(examples)}})
    client.execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    shown = [output["data"] for output in outputs if "data" in output]
    assert r"\frac" in next(data["text/markdown"] for data in shown if "text/markdown" in data)
    assert sum("<table>" in data.get("text/html", "") for data in shown) == 4
    assert sum("image/png" in data for data in shown) == 8
    assert not [output.text for output in outputs if "Warning" in output.get("text", "")]
