from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from runs_of import SMALL

import qabandit


def test_runs_in_one_process_are_independent_and_open_again(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first, other, same = (qabandit.run(SMALL, f"seed={seed}", progress=False) for seed in (0, 1, 0))
    assert len({first.path, other.path, same.path}) == 3
    assert first.interactions().equals(same.interactions()) and not first.interactions().equals(other.interactions())
    opened = qabandit.load(first.path)
    assert opened.summary == first.summary and opened.recipe["seed"] == 0
    assert list(opened.curve().f1)[-1] == first.summary.final.f1 and set(opened.curve().dataset) == {"main"}


def test_a_folder_that_holds_no_run_is_refused(tmp_path):
    with pytest.raises(qabandit.UserError, match="neither a run nor a sweep"):
        qabandit.load(tmp_path)


def test_the_example_notebook_runs_and_shows_progress(tmp_path):
    notebook = nbformat.read(Path(__file__).parents[1] / "examples" / "tour.ipynb", as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    printed = "".join(output.get("text", "") for cell in notebook.cells for output in cell.get("outputs", []))
    assert "feedback 0/400" in printed and ": better" in printed
