"""Sweeps that the first release stored. The archive has one, without its weights, logs and two of its figures."""

import csv
import tarfile
from pathlib import Path

import pytest

from qabandit.recipe.draft import Draft
from qabandit.sweep.hashes import first_cell_hash
from qabandit.sweep.result import SweepResult


@pytest.fixture
def released(tmp_path):
    with tarfile.open(Path(__file__).with_name("released.tar.xz")) as archive:
        archive.extractall(tmp_path)
    return tmp_path / "sweep"


def results(sweep):
    with (sweep / "report-files/results.csv").open() as file:
        return list(csv.DictReader(file))


def test_it_opens_whole_and_its_report_is_rewritten_with_the_same_results(released, command):
    before = results(released)
    (released / "report-files/mine.svg").write_text("<dc:title>Matplotlib")
    command("report", released, "--no-passages")
    for old, new in zip(before, results(released), strict=True):
        for key, value in old.items():
            assert new[key] == value or float(new[key]) == pytest.approx(float(value))
    assert not list(released.glob("report-files/examples.*")) and (released / "report-files/mine.svg").exists()
    result = SweepResult(released)
    assert list(result.summary.status) == ["complete"] * 4 and len(result.curve()) == 16


def test_it_is_continued_without_running_a_finished_cell_again(released, command, monkeypatch):
    monkeypatch.setattr("qabandit.sweep.local.Local.launch", lambda _, tasks, *__: ((t, t.run()) for t in tasks))
    monkeypatch.setattr("qabandit.report.page.charts", lambda _: [])
    printed = command("sweep", "grid.yaml", "sweep.seed=[0,1,2]", "report.write=false", "--out", released)
    assert "2 to run and 4 finished" in printed.err
    assert "different releases" in printed.out
    assert [row["Seeds"] for row in results(released)] == ["3", "3"]


@pytest.mark.parametrize(
    ("recipe", "stored"),
    [
        ({"dataset": "demo"}, "b012496041"),
        (
            {"dataset": {"use": "files", "path": "."}, "warm_start": {"examples": 8}, "learner": "supervised"},
            "f97cbca69f",
        ),
        ({"log": {"paths": ["log.jsonl"]}, "learner": "offline-ips"}, "55a8fc1680"),
        ({"dataset": {"use": "mrqa", "domain": "nq"}, "reward": {"use": "noisy-user", "judge": "f1"}}, "f18fa3da80"),
        ({"dataset": {"use": "hub", "name": "a/b"}, "learner": "online"}, "fee495365f"),
        ({"dataset": {"use": "hub", "name": "a/b", "blank": "unanswerable"}, "learner": "online"}, "fee495365f"),
    ],
)
def test_a_cell_keeps_its_hash(recipe, stored, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "log.jsonl").touch()
    assert first_cell_hash(Draft(recipe).validate()) == stored
