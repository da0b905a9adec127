"""The paper's recipes: valid at full size, and run shrunk, with local files standing in for the six domains."""

import gzip
import json

import pytest

from qabandit.datasets.mrqa import FILES
from qabandit.recipe.draft import Draft
from qabandit.recipe.shipped import find_recipe, shipped_recipes
from qabandit.sweep.cells import cells_of
from qabandit.sweep.folder import SweepFolder
from qabandit.sweep.grid import Grid
from qabandit.sweep.task import CellTask

CELLS = {"online": 54, "offline": 54, "regret": 108, "noise": 108, "sensitivity": 60, "adaptation": 90}
SHRUNK = ["backbone.window=64", "backbone.overlap=8", "warm_start.epochs=1", "interactions=8", "report.write=false"]


def cells(study, *overrides):
    return cells_of(Grid.read(Draft.read(find_recipe(f"paper/{study}")), overrides))


@pytest.fixture
def local_mrqa(tmp_path, monkeypatch):
    monkeypatch.setenv("QABANDIT_CACHE", str(tmp_path))
    for part, numbers in {"train": range(16), "dev": range(16, 20)}.items():
        (tmp_path / "mrqa" / part).mkdir(parents=True)
        for domain, (name, *_) in FILES.items():
            rows = [{"header": {"dataset": name, "split": part}}]
            for number in numbers:
                found = [{"text": "wool", "char_spans": [[0, 3]]}]
                asked = {"qid": f"{domain}{number}", "question": f"What was lot {number}?", "answers": ["wool"]}
                rows.append({"context": f"wool was sent to {domain}", "qas": [asked | {"detected_answers": found}]})
            content = "".join(json.dumps(row) + "\n" for row in rows)
            (tmp_path / "mrqa" / part / f"{name}.jsonl.gz").write_bytes(gzip.compress(content.encode()))


def test_every_study_is_valid_at_full_size():
    studies = [name.removeprefix("paper/") for name in shipped_recipes() if name.startswith("paper/")]
    assert {study: len(cells(study)) for study in studies} == CELLS


def test_adaptation_has_all_thirty_pairs_and_one_warm_start_for_each_source():
    found = cells("adaptation", "seed=0")
    pairs = {(cell.settings["warm_start.dataset.domain"], cell.settings["dataset.domain"]) for cell in found}
    assert pairs == {(source, target) for source in FILES for target in FILES if source != target}
    assert len({cell.warm_start for cell in found}) == 6


@pytest.mark.parametrize("study", [study for study in CELLS if study != "adaptation"])
def test_a_few_shot_model_trains_for_at_least_200_steps(study):
    for cell in cells(study, "seed=0", "dataset.domain=nq"):
        start = cell.draft.validate().warm_start
        assert start.examples * start.epochs / start.batch_size >= 200


def test_the_regret_study_reuses_the_cells_of_the_online_and_offline_studies():
    assert {cell.hash for cell in cells("regret")} == {cell.hash for cell in cells("online") + cells("offline")}


@pytest.mark.parametrize("study", CELLS)
def test_a_study_runs_shrunk(study, local_mrqa, tiny_bert, tmp_path):
    pins = [f"backbone.model={tiny_bert}", "seed=0", "dataset.domain=nq", "warm_start.examples=4"]
    folder = SweepFolder(tmp_path / "out")
    for cell in cells(study, *SHRUNK, *pins):
        assert CellTask(cell, folder.place(cell), folder.warm_start(cell)).run() is None
        summary = folder.summary(cell)
        assert (summary.status, summary.interactions, summary.final["questions"]) == ("complete", 8, 4)
