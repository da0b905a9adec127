import os
import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pytest
from tiny_models import save_tiny_model

from qabandit.cli import main


@pytest.fixture(scope="session", autouse=True)
def _own_folders(tmp_path_factory):
    """Tests leave nothing in the user's cache or state."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("QABANDIT_CACHE", "XDG_STATE_HOME"):
            patch.setenv(name, str(tmp_path_factory.mktemp(name)))
        yield


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("QABANDIT_TEST_DATA")
    if not folder:
        pytest.skip("set QABANDIT_TEST_DATA to a folder of real datasets")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """Gives the folder of a small random model of a family."""
    return cache(lambda family: save_tiny_model(family, tmp_path_factory.mktemp(family)))


@pytest.fixture(scope="session")
def tiny_bert(tiny_model):
    return tiny_model("bert")


class Printed(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    """Run the command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["qabandit", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        printed = Printed(ended.value.code, *capsys.readouterr())
        assert printed.status == status, printed
        return printed

    return run
