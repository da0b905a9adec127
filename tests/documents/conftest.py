import pytest

from qabandit.retrievers.library import Library


@pytest.fixture
def cache(monkeypatch, tmp_path):
    monkeypatch.setenv("QABANDIT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def folder(tmp_path, cache):
    (tmp_path / "handbook").mkdir()
    return tmp_path / "handbook"


@pytest.fixture
def library(folder):
    """Write files into the folder, and open it."""

    def of(files, **options):
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return Library(folder, **options)

    return of
