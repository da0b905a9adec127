import json

import pytest
from report.made_runs import cautions_of, finding_of, make_run, make_sweep, table

from qabandit.core.errors import UserError
from qabandit.report.study import Study


def study_of(tmp_path, *settings):
    return Study([make_run(tmp_path / f"run-{n}", each) for n, each in enumerate(settings)])


def test_seeds_share_a_group_though_their_fitted_values_differ(tmp_path):
    fitted = {"seed": 1, "backbone.max_answer_tokens": 41, "interactions": 1598, "evaluation.every": 399}
    study = study_of(tmp_path, {}, fitted)
    assert study.keys == []
    assert [len(group.runs) for group in study.groups] == [2]


def test_a_default_that_follows_the_learner_is_no_column_but_is_listed(tmp_path):
    study = study_of(tmp_path, {}, {"learner": {"use": "offline-ips", "learning_rate": 3e-5, "epochs": 3}})
    assert study.keys == ["learner"]
    assert [row["Learning rate"] for row in table(study, "settings")] == ["6e-5", "3e-5"]


@pytest.mark.parametrize(
    "change",
    [
        {"learner.learning_rate": 1e-3, "seed": 1},
        {"interactions": 800, "seed": 1},
        {"backbone.max_answer_tokens": 10},
        {"learner.clip": 1.0},
    ],
)
def test_a_real_difference_is_a_column(tmp_path, change):
    assert study_of(tmp_path, {}, change).keys == [next(iter(change))]


@pytest.mark.parametrize(("second", "is_column"), [("squad", True), ("nq", False)])
def test_the_number_of_examples_is_a_column_unless_it_follows_from_their_source(tmp_path, second, is_column):
    few = {"warm_start.dataset.path": "squad", "warm_start.examples": 64, "interactions": 1936}
    many = {"warm_start.dataset.path": second, "warm_start.examples": 1024, "interactions": 976}
    assert ("warm_start.examples" in study_of(tmp_path, few, many).keys) == is_column


def test_a_plain_judge_is_zero_noise(tmp_path):
    noisy = {"use": "noisy-user", "judge": {"use": "exact-match"}, "flip": 0.08, "silence": 0.0, "false_blame": None}
    assert [row["Noise"] for row in table(study_of(tmp_path, {"reward": noisy}, {}), "results")] == ["0%", "8%"]


def test_a_setting_of_one_variant_is_a_column_though_another_column_tells_it_apart(tmp_path):
    variants = [{"reward.flip": 0.2}, {"reward.silence": 0.9, "evaluation.every": 7}]
    cells = [{"folder": f"cells/{number}", "settings": variant} for number, variant in enumerate(variants)]
    for cell in cells:
        make_run(tmp_path / cell["folder"], {"reward": {"use": "noisy-user"}} | cell["settings"])
    (tmp_path / "sweep.json").write_text(json.dumps({"format": 1, "axes": ["users"], "cells": cells}))
    assert Study([tmp_path]).keys == ["reward.flip", "reward.silence"]


def test_one_sweep_is_grouped_by_its_axes_alone(tmp_path):
    """As when its later seeds ran under a release that fills in more."""
    later = {"derived": {"backbone.window": 384}, "fingerprints": {"model": "abcd"}}
    study = Study([make_sweep(tmp_path, {"seed": [0, 1]}, lambda cell: later if cell["seed"] else {})])
    assert [len(group.runs) for group in study.groups] == [2]


def test_cells_that_differ_are_never_one_setting(tmp_path):
    axes = {"reward.judge.use": ["exact-match", "f1"], "seed": [0, 1]}
    study = Study([make_sweep(tmp_path, axes, lambda _: {"derived": {"reward": "noisy-user"}})])
    assert [(row["Reward"], row["Seeds"]) for row in table(study, "results")] == [("exact-match", "2"), ("f1", "2")]


def test_domains_get_the_shortest_names_that_differ(tmp_path):
    blocks = [{"use": "files", "path": f"data/{name}/all.jsonl"} for name in "ab"] + [{"use": "mrqa", "domain": "nq"}]
    study = study_of(tmp_path, *({"dataset": block} for block in blocks))
    assert study.keys == ["dataset"]
    assert [study.label(group) for group in study.groups] == ["a/all.jsonl", "b/all.jsonl", "nq"]


def test_data_is_known_by_its_fingerprint(tmp_path):
    for seed, (path, content) in enumerate([("data/nq", "aaaa"), ("../data/nq", "aaaa"), ("data/nq", "bbbb")]):
        make_run(tmp_path / str(seed), {"seed": seed, "dataset.path": path}, fingerprints={"evaluation": content})
    assert [len(group.runs) for group in Study([tmp_path]).groups] == [2, 1]


def test_a_repeated_run_is_not_a_second_seed(tmp_path):
    study = study_of(tmp_path, {}, {})
    assert table(study, "results")[0]["Seeds"] == "1"
    assert "Counted once: 1 run" in cautions_of(study)[0]
    assert len(Study([tmp_path, tmp_path / "run-0"]).runs) == 2


def test_unfinished_cells_show_in_their_groups(tmp_path):
    axes = {"learner": ["online", "offline-ips"], "seed": [0, 1, 2]}
    sweep = make_sweep(tmp_path, axes, lambda cell: {} if cell == {"learner": "online", "seed": 0} else None)
    for cell, content in {1: json.dumps({"format": 1, "status": "failed", "error": "NaN"}), 2: "{"}.items():
        (sweep / f"cells/cell-{cell}").mkdir()
        (sweep / f"cells/cell-{cell}/summary.json").write_text(content)
    study = Study([sweep])
    assert [(row["Seeds"], row["Note"]) for row in table(study, "results")] == [("1", "1 failed, 1 damaged")]
    assert [row["Learner"] for row in table(study, "unfinished")] == ["online"] * 2 + ["offline-ips"] * 3
    assert table(study, "unfinished")[0] == {
        "Run": "cell-1",
        "Learner": "online",
        "Seed": "1",
        "Status": "failed",
        "Error": "NaN",
    }
    assert "5 of 6 runs" in cautions_of(study)[0]


def test_the_ceiling_is_marked_and_left_out_of_the_finding(tmp_path):
    gains = {"supervised": 0.9, "online": 0.6}
    study = Study([make_sweep(tmp_path, {"learner": list(gains)}, lambda cell: {"after": gains[cell["learner"]]})])
    assert [row["Learner"] for row in table(study, "results")] == ["online", "supervised (ceiling)"]
    assert "F1 changed by +20.0" in finding_of(study)[0]


@pytest.mark.parametrize(
    ("finals", "outcome"),
    [
        ([0.6, 0.7], "F1 got better in both settings"),
        ([0.4, 0.4], "F1 showed no clear change in both settings"),
        ([0.6, 0.7, 0.4, 0.0], "F1 got better in 2 of 4 settings, got worse in 1, and showed no clear change in 1"),
    ],
)
def test_the_finding_tallies_the_verdicts(tmp_path, finals, outcome):
    axes = {"warm_start.examples": range(len(finals))}
    sweep = make_sweep(tmp_path, axes, lambda cell: {"after": finals[cell["warm_start.examples"]]})
    assert finding_of(Study([sweep]))[0] == f"With feedback, {outcome}."


def test_learners_with_their_own_rates_are_compared(tmp_path):
    learners = [{"use": "online", "learning_rate": 1e-4}, {"use": "offline-ips", "learning_rate": 3e-5}]
    sweep = make_sweep(
        tmp_path,
        {"learner": learners, "seed": [0, 1]},
        lambda cell: {"after": 0.5 if cell["learner"]["use"] == "online" else 0.8},
    )
    (row,) = table(Study([sweep]), "learners")
    assert (row["Learner"], row["Against"], row["Verdict"]) == ("offline-ips", "online", "better")
    assert row["Final F1 difference"].startswith("+30.0 [")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("notes.txt", "", "no run in"),
        ("summary.json", "{", "damaged"),
        ("sweep.json", "[]", "damaged"),
        ("sweep.json", '{"format": 99}', "newer qabandit"),
    ],
)
def test_a_folder_without_runs_is_a_mistake(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(UserError, match=message):
        Study([tmp_path])
