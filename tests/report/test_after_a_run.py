import os

from qabandit import workbench
from qabandit.recipe.draft import Draft
from qabandit.runs.folder import RunFolder


def run(out, *changes):
    small = {"dataset": {"use": "demo", "train": 48, "dev": 20}, "backbone": "lexical"}
    return workbench.run_recipe(Draft(small).override(changes).validate(), out, resume=True)


def test_a_run_writes_its_report_and_a_resume_mends_it(tmp_path):
    summary, page = run(tmp_path), tmp_path / "report.html"
    written = page.read_text("utf-8")
    assert str(summary.comparison) in written and "synthetic" in written
    page.unlink()
    run(tmp_path)
    assert page.read_text("utf-8") == written
    page.write_text(written.replace("synthetic", "from before the run ended"))
    os.utime(page, (0, 0))
    run(tmp_path)
    assert page.read_text("utf-8") == written


def test_a_recipe_can_do_without(tmp_path):
    assert run(tmp_path, "report.write=false").status == "complete"
    assert not (tmp_path / "report.html").exists()


def test_a_failing_report_does_not_lose_the_run(tmp_path, monkeypatch):
    def fail(*_):
        raise OSError("No space left")

    monkeypatch.setattr(workbench, "write_report", fail)
    assert "No space left" in run(tmp_path).notes[-1]
    assert RunFolder(tmp_path).summary().status == "complete"
