import json
import re
import subprocess
import sys
from base64 import b64decode
from xml.etree import ElementTree

import pytest
from bs4 import BeautifulSoup
from report.made_runs import PASSAGE, RIGHT, WRONG, cautions_of, drifting, make_run, make_sweep, rows_of, write_lines

from qabandit.core.errors import UserError
from qabandit.report import write_report
from qabandit.report.figures import charts
from qabandit.report.study import Study

AWKWARD = "=1+1 <script>x<\\script> $\\bad{$ 5% a_b|c [d](e) \x1b[2J"


def page_of(folder, **options):
    write_report([folder], folder / "report.html", **options)
    return BeautifulSoup((folder / "report.html").read_text("utf-8"), "html.parser")


def figure_texts(page):
    images = {figure["id"]: b64decode(figure.img["src"].partition(",")[2]) for figure in page("figure")}
    return {name: " ".join(ElementTree.fromstring(svg).itertext()) for name, svg in images.items()}


def test_a_run_leads_with_its_finding_and_needs_no_other_file(tmp_path):
    counts = {"skipped": {"stream: no answer found": 7}}
    page = page_of(make_run(tmp_path / "run", notes=["The stream was short."], counts=counts))
    assert re.search(r"F1 changed by \+20\.0 \(95% interval .+\): better", page.h1.text)
    assert "13 fixed and 1 broken of 60 questions" in page.text
    assert {mark.text for mark in page.select("article mark.right")} == {RIGHT}
    assert {mark.text for mark in page.select("article mark.wrong")} == {WRONG}
    assert "The stream was short." in page.text and "stream: no answer found" in page.text
    assert not page(["script", "link"]) and all(tag["src"].startswith("data:") for tag in page(src=True))


def test_users_text_stays_text_everywhere(tmp_path):
    for number, name in enumerate([AWKWARD, "_plain \udc80"]):
        make_run(tmp_path / str(number), {"learner": name}, passage=f"{AWKWARD} {PASSAGE}")
    page, files = page_of(tmp_path, exports=True), tmp_path / "report-files"
    visible = AWKWARD.replace("\x1b", " ")
    assert not page("script") and page.select_one(".passage").text.startswith(visible)
    assert visible in figure_texts(page)["figure-regret"] and "_plain" in figure_texts(page)["figure-regret"]
    assert rows_of(files / "results.csv")[0]["Learner"] == f"'{visible}"
    assert rows_of(files / "examples.csv")[0]["Passage"].startswith("'=1+1")
    assert r"\<script\>x\<\\script\> \$\\bad{\$ 5% a\_b\|c \[d\](e)" in (files / "examples.md").read_text("utf-8")
    assert r"\$\textbackslash{}bad\{\$ 5\% a\_b\textbar{}c" in (files / "examples.tex").read_text("utf-8")
    assert rows_of(files / "regret.csv")[0]["Learner"] == f"'{visible}"
    assert visible in write_report([tmp_path], tmp_path / "report.html")


def test_exports_hold_exact_numbers_and_both_kinds_of_figure(tmp_path):
    sweep = make_sweep(tmp_path, {"seed": [0, 1]}, lambda cell: {"after": 0.1 + cell["seed"] / 10, "synthetic": True})
    page, files = page_of(sweep, exports=True), sweep / "report-files"
    (row,) = rows_of(files / "results.csv")
    assert [float(row[key]) for key in ("F1 after", "F1 after sd", "Change")] == pytest.approx([15, 50**0.5, -25])
    assert r"15.0 $\pm$ 7.1 & $-$25.0" in (files / "results.tex").read_text()
    assert r"\label{tab:results}" in (files / "results.tex").read_text()
    points = [(row["Seed"], row["interactions"], row["f1"]) for row in rows_of(files / "learning-curves.csv")]
    assert (len(points), points[0], points[-1]) == (10, ("0", "0", "40.0"), ("1", "1600", "20.0"))
    assert (files / "learning-curves.pdf").read_bytes().startswith(b"%PDF")
    assert "synthetic" in page.h1.text and row["Note"] == "synthetic"
    assert all("Synthetic data" in svg.read_text("utf-8") for svg in files.glob("*.svg"))
    assert len(list(files.glob("*.svg"))) == len(page("figure")) > 0


def test_without_passages_nothing_of_the_data_is_left(tmp_path):
    run, private = make_run(tmp_path / "run"), make_run(tmp_path / "private", {"report.passages": False})
    assert "lighthouse" in page_of(run, exports=True).text
    for page in (page_of(run, passages=False, exports=True), page_of(private)):
        assert "13 fixed" in page.text and "lighthouse" not in page.text and RIGHT not in page.text
    assert not list(run.glob("report-files/examples.*"))


def test_long_passages_and_streams_make_a_small_page(tmp_path):
    filler = "word " * 6700
    run = make_run(tmp_path / "run", {"interactions": 100_000}, passage=f"{filler}{RIGHT} {{n}} {filler}{WRONG}")
    assert {mark.text for mark in page_of(run).select("article mark")} == {RIGHT, WRONG}
    assert (run / "report.html").stat().st_size < 100_000


def test_a_held_out_log_has_bounds_and_no_regret(tmp_path):
    scores = {"rating_at_least": 40.0, "rating_at_most": 70.0, "questions": 50}
    comparison = {"metric": "Rating", "difference": 0.0, "low": -4.0, "high": 9.0}
    for seed in (0, 1):
        summary = {"initial": scores, "final": scores, "comparison": comparison, "regret": None}
        run = make_run(tmp_path / str(seed), {"seed": seed, "dataset": None, "log.paths": ["logs/a.csv"]}, **summary)
        (run / "answers.jsonl").unlink()
        write_lines(run / "steps.jsonl", [{"interactions": 1600, "rating": 0.5}])
        write_lines(run / "metrics.jsonl", [{"interactions": n, **scores} for n in (0, 1600)])
    page = page_of(tmp_path)
    assert "Rating changed by +0.0 (95% interval -4.0 to +9.0): cannot tell" in page.h1.text
    assert "Rating at most after" in page.text and "F1" not in page.text and "Regret" not in page.text
    assert list(figure_texts(page)) == ["figure-rating-bounds"] and "exact-match" not in page.text


def test_a_model_that_forgets_is_mixed_and_its_phases_are_marked(tmp_path):
    sweep = make_sweep(tmp_path, {"seed": [0, 1]}, lambda _: drifting(fall=9))
    page, files = page_of(sweep, exports=True), sweep / "report-files"
    assert "mixed, with a clear fall in home (-9.0)" in page.h1.text and page.h1["class"] == ["mixed"]
    (home,) = rows_of(files / "parts.csv")
    assert [home[key] for key in ("Questions", "F1 before", "F1 after", "Verdict")] == ["home", "70.0", "61.0", "worse"]
    assert [(row["Phase"], row["Regret"]) for row in rows_of(files / "phases.csv")] == [
        ("squad", "0.25"),
        ("nq", "0.5"),
    ]
    assert rows_of(files / "learning-curves-home.csv")[-1]["home/f1"] == "61.0"
    assert [rows_of(files / "scores.csv")[0][key] for key in ("Asked", "Answers read", "Picks")] == [
        "400",
        "1200",
        "90",
    ]
    for chart in charts(Study([sweep])):
        assert [(text.xy[0], text.get_text()) for text in chart.figure.axes[0].texts] == [(0, "squad"), (800, "nq")]


@pytest.mark.parametrize("name", ["steps.jsonl", "metrics.jsonl", "answers.jsonl"])
@pytest.mark.parametrize(
    "harm", [lambda lines: lines[:-2], lambda lines: [lines[0], "{oops", *lines[2:]], lambda lines: ["[1]", *lines]]
)
def test_a_damaged_file_is_named_and_changes_no_score(tmp_path, name, harm):
    sweep = make_sweep(tmp_path, {"seed": [0, 1]})
    (whole,) = Study([sweep]).groups
    path = sweep / "cells/cell-0" / name
    path.write_text("".join(f"{line}\n" for line in harm(path.read_text().splitlines())))
    study = Study([sweep])
    assert f"{name} of cell-0" in cautions_of(study)[0]
    assert study.groups[0].change.model_dump() == pytest.approx(whole.change.model_dump())
    assert [len(chart.curves) for chart in charts(study) if chart.name == "regret"] == [2 - (name == "steps.jsonl")]


def test_a_sweep_with_no_result_lists_its_cells(tmp_path):
    page = page_of(make_sweep(tmp_path, {"reward.flip": [0, 0.2]}, lambda _: None))
    assert "no result yet" in page.h1.text
    assert [cell.text for cell in page.select(".verdict")] == ["pending"] * 2


def test_the_noise_plot_and_its_bands_show_means_over_seeds(tmp_path):
    axes = {"reward.flip": [0.2, 0.0], "seed": [0, 1]}
    sweep = make_sweep(tmp_path, axes, lambda cell: {"after": 0.7 - cell["reward.flip"] + cell["seed"] / 10})
    found = {chart.name: chart.figure.axes[0] for chart in charts(Study([sweep]))}
    assert found["noise"].lines[1].get_xydata().tolist() == [[0, 75], [0.2, 55]]
    band = found["learning-curves"].collections[0].get_paths()[0].vertices
    assert band[:, 1].max() == pytest.approx(75 + 50**0.5)


def test_the_heat_map_puts_sources_in_rows(tmp_path):
    for source, target, after in [("squad", "nq", 0.7), ("nq", "squad", 0.5)]:
        settings = {"warm_start.dataset.path": source, "dataset.path": target, "warm_start.examples": len(source)}
        make_run(tmp_path / source, settings, after=after)
    axes = charts(Study([tmp_path]))[0].figure.axes[0]
    assert [label.get_text() for label in axes.get_yticklabels() + axes.get_xticklabels()] == ["nq", "squad"] * 2
    assert axes.collections[0].get_array().round().tolist() == [[None, 10], [30, None]]


def test_few_shot_sets_are_points_of_one_sensitivity_plot(tmp_path):
    starts = {"a.jsonl": 0.2, "b.jsonl": 0.4}
    sweep = make_sweep(tmp_path, {"warm_start.file": list(starts)}, lambda c: {"before": starts[c["warm_start.file"]]})
    (axes,) = next(chart for chart in charts(Study([sweep])) if chart.name == "sensitivity").figure.axes
    assert [line.get_xydata().tolist() for line in axes.lines[:2]] == [[[20, 60]], [[40, 60]]]


def test_the_page_cannot_overwrite_a_runs_own_file(tmp_path):
    run = make_run(tmp_path / "run")
    with pytest.raises(UserError, match=r"ends in \.html"):
        write_report([run], run / "summary.json")
    assert json.loads((run / "summary.json").read_text())["status"] == "complete"


def test_the_command_needs_no_torch_and_no_plugin(tmp_path):
    run = make_run(tmp_path / "run", {"learner": "not-installed", "plugins": ["gone.py"]})
    script = "import sys; sys.modules['torch'] = None; from qabandit.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", script, "report", run], capture_output=True, text=True, check=True)
    assert "F1 changed by +20.0" in done.stdout
    assert (run / "report.html").exists() and (run / "report-files/results.md").exists()


def test_the_command_takes_a_baseline_or_a_log(command, tmp_path):
    for name, after in {"a": 0.6, "b": 0.9}.items():
        make_run(tmp_path / name, {"learner.clip": after}, after=after)
    assert re.search(r"Against the baseline(.*\n){3}.*-30\.0", command("report", "a", "b", "--baseline", "b").out)
    write_lines(tmp_path / "log.jsonl", [{"question": "Who?", "context": PASSAGE, "answer": RIGHT, "rating": 1}])
    assert "log.html" in command("report", "log.jsonl").out and (tmp_path / "log.html").exists()
    assert "or else only logs" in command("report", "a", "log.jsonl", status=2).err
