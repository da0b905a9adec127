"""What a report may replace, what it gives away, and who may read it."""

import json

import pytest
from report.made_runs import make_run, make_sweep

from qabandit.core.errors import UserError
from qabandit.report import write_report

SECRET = "Okonkwo's salary"


@pytest.fixture(autouse=True)
def no_figures(monkeypatch):
    monkeypatch.setattr("qabandit.report.page.charts", lambda _: [])


@pytest.fixture
def report(tmp_path):
    run = make_run(tmp_path / "run")
    (tmp_path / "site/index-files").mkdir(parents=True)
    return lambda path=run, **options: write_report([path], tmp_path / "site/index.html", **{"exports": True} | options)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", ["index.html", "index-files/results.csv", "index-files/examples.md"])
def test_a_foreign_file_is_not_replaced_and_nothing_is_written(tmp_path, report, name):
    (tmp_path / "site" / name).write_text("<!doctype html><title>Mine</title>")
    before = contents(tmp_path / "site")
    with pytest.raises(UserError, match="choose another --out"):
        report()
    assert contents(tmp_path / "site") == before


def test_a_link_is_not_replaced(tmp_path, report):
    (tmp_path / "site/index.html").symlink_to("elsewhere.html")
    with pytest.raises(UserError, match="choose another --out"):
        report()


def test_an_export_that_was_edited_is_kept(tmp_path, report):
    report()
    with (tmp_path / "site/index-files/results.tex").open("a") as file:
        file.write("% My own caption.")
    with pytest.raises(UserError, match=r"results\.tex"):
        report()


def test_a_new_page_takes_away_the_earlier_exports_and_no_other_file(tmp_path, report):
    files = tmp_path / "site/index-files"
    for name in ("unfinished.csv", "noise.svg", "logo.png"):
        (files / name).write_text("mine")
    report(make_sweep(tmp_path / "sweep", {"learner": ["a", "b"]}))
    assert (files / "learners.csv").exists()
    report()
    assert (files / "results.csv").exists() and not (files / "learners.csv").exists()
    (files / "learners.csv").write_text("mine")
    report(exports=False)
    assert {path.name for path in files.glob("[!.]*")} == {"unfinished.csv", "noise.svg", "logo.png", "learners.csv"}


def test_a_report_that_was_cut_short_can_be_made_again(tmp_path, report, monkeypatch):
    report()
    other = make_run(tmp_path / "other", after=0.9)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        replace = type(tmp_path).replace

        def interrupted(path, target):
            if target.name == "results.tex":
                raise KeyboardInterrupt
            replace(path, target)

        patch.setattr(type(tmp_path), "replace", interrupted)
        report(other)
    assert "+50.0" in report(other)


@pytest.mark.parametrize("by_recipe", [False, True])
def test_without_passages_no_text_and_no_path_gets_out(tmp_path, report, by_recipe):
    def outcome(cell):
        home = f"/home/acme-{cell['seed']}"
        paths = {"dataset.path": f"{home}/nq", "dataset.dev": f"{home}/dev.csv", "plugins": [f"{home}/mine.py"]}
        paths["evaluation.also"] = {"old": {"use": "phases", "phases": [{"dataset": {"path": f"{home}/old"}}]}}
        told = {"notes": [f"Skipped '{SECRET}'."], "counts": {"skipped": {f"no rating in '{SECRET}'": 1}}}
        failed = {"status": "failed", "error": f"KeyError: {SECRET} in {home}"} if cell["seed"] == 2 else {}
        return {"derived": paths | {"report.passages": not by_recipe}, **told, **failed}

    sweep = make_sweep(tmp_path / "sweep", {"seed": [0, 1, 2]}, outcome)
    (sweep / "cells/cell-0/report.html").touch()
    for path in (sweep, sweep / "cells/cell-0", sweep / "cells"):
        printed = report(path, passages=by_recipe)
        everything = printed + json.dumps({name: data.decode() for name, data in contents(tmp_path / "site").items()})
        assert "left out" in printed and "nq" in everything
        assert not [text for text in ("Okonkwo", "acme", "lighthouse", "href", str(tmp_path)) if text in everything]


@pytest.mark.parametrize(
    ("settings", "summary", "passages", "private"),
    [
        ({"log.paths": ["log.jsonl"]}, {}, True, True),
        ({}, {"status": "failed", "error": SECRET}, True, True),
        ({"log.paths": ["log.jsonl"]}, {}, False, False),
        ({}, {}, True, False),
    ],
)
def test_what_may_quote_users_is_for_its_owner_alone(tmp_path, report, settings, summary, passages, private):
    report()
    report(make_run(tmp_path / "other", settings, **summary), passages=passages)
    (tmp_path / "ordinary").touch()
    expected = 0o600 if private else (tmp_path / "ordinary").stat().st_mode & 0o777
    assert {path.stat().st_mode & 0o777 for path in (tmp_path / "site").rglob("*.*")} == {expected}
