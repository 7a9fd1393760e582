import pytest

from separatrix.tables import delimited, reader


@pytest.fixture
def saved(tmp_path):
    def save(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture(params=["csv", "arrow"])
def either_parser(request, monkeypatch):
    if request.param == "arrow":
        monkeypatch.setattr(delimited, "ARROW_FROM_BYTES", 0)


@pytest.fixture
def tiny_blocks(monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 100)
    monkeypatch.setattr(reader, "KEPT_BYTES", 0)
