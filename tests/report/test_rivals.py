"""Who is compared with whom, and who won."""

import json

import numpy as np
import pytest
from report.made_runs import cautions_of, finding_of, make_run, make_sweep, table

from qabandit.core.errors import UserError
from qabandit.report.intervals import regret_lead
from qabandit.report.runs import Run
from qabandit.report.study import Study


def contest(folder, finals, **axes):
    return make_sweep(folder, {**axes, "learner": list(finals)}, lambda cell: {"after": finals[cell["learner"]]})


def pairs(study):
    return [(row["Learner"], row["Against"], row["Verdict"]) for row in table(study, "learners")]


def test_every_pair_is_compared_and_the_headline_names_the_winner(tmp_path):
    study = Study([contest(tmp_path, {"a": 0.6, "b": 0.8, "c": 0.6, "supervised": 0.9})])
    assert pairs(study)[:2] == [("b", "a", "better"), ("c", "a", "cannot tell")]
    assert len(pairs(study)) == 6 and ("c", "b", "worse") in pairs(study)
    assert finding_of(study)[0] == "b won."
    assert [(row["Verdict"], row["Among learners"]) for row in table(study, "results")][:2] == [
        ("better than its start", "lost"),
        ("better than its start", "won"),
    ]


def test_no_learner_wins_without_a_clear_lead_over_every_other(tmp_path):
    study = Study([contest(tmp_path, {"a": 0.5, "b": 0.8, "c": 0.82})])
    headline, detail, *_ = finding_of(study)
    assert headline == "No learner clearly won." and "81.7 for c and 80.0 for b" in detail
    assert [row["Among learners"] for row in table(study, "results")] == ["lost", "undecided", "undecided"]


def test_the_headline_does_not_hide_that_the_winner_got_worse(tmp_path):
    headline = finding_of(Study([contest(tmp_path, {"a": 0.0, "b": 0.15})]))[0]
    assert headline == "b won, but against its own start it got worse."


def test_each_setting_has_its_own_winner(tmp_path):
    def outcome(cell):
        return {"after": 0.8 if cell["learner"] == "b" and cell["learner.learning_rate"] < 3 else 0.6}

    study = Study([make_sweep(tmp_path, {"learner": ["a", "b"], "learner.learning_rate": [1, 2, 3]}, outcome)])
    assert finding_of(study)[0] == "Among the learners, b won in 2 of 3 comparisons, and none clearly did in 1."
    assert len(pairs(study)) == 3


def test_a_learner_with_two_variants_still_meets_the_others(tmp_path):
    learners = [{"use": "a"}, {"use": "b", "live": True}, {"use": "b", "live": False}]
    assert len(pairs(Study([make_sweep(tmp_path, {"learner": learners})]))) == 3


def test_a_search_over_options_is_compared_with_its_best_alone(tmp_path):
    axes = {"learner.batch_size": range(1, 10)}
    sweep = make_sweep(tmp_path, axes, lambda cell: {"after": 0.9 if cell["learner.batch_size"] == 4 else 0.6})
    assert [row["Against"] for row in table(Study([sweep]), "learners")] == ["learner.batch_size 4"] * 8


def test_a_baseline_is_met_in_each_setting(tmp_path):
    sweep = contest(tmp_path, {"a": 0.6, "b": 0.8, "c": 0.9}, **{"warm_start.examples": [64, 1024]})
    assert pairs(Study([sweep], baseline="b")) == [("a", "b", "worse"), ("c", "b", "better")] * 2
    assert pairs(Study([sweep], baseline="1024")) == [(name, "1,024 examples", "cannot tell") for name in "abc"]
    with pytest.raises(UserError, match=r"No.*label 'd'.*Choose from: .*\bb\b"):
        pairs(Study([sweep], baseline="d"))


def test_a_baseline_may_be_a_run_or_a_linked_choice(tmp_path):
    for name, settings in {"plain": {}, "clipped": {"learner.clip": 1.0}}.items():
        make_run(tmp_path / "cells" / name, settings, after=0.8 if settings else 0.6)
    assert [row["Verdict"] for row in table(Study([tmp_path], baseline="clipped"), "learners")] == ["worse"]
    cells = [
        {"folder": "cells/clipped", "settings": {"learner.clip": 1.0}, "labels": {"change": "clip"}},
        {"folder": "cells/plain", "settings": {"learner.clip": None}, "labels": {"change": "nothing"}},
    ]
    (tmp_path / "sweep.json").write_text(json.dumps({"format": 1, "axes": ["learner.clip"], "cells": cells}))
    (row,) = table(Study([tmp_path], baseline="nothing"), "learners")
    assert (row["change"], row["Verdict"]) == ("clip", "better")


def test_runs_on_other_questions_are_not_paired(tmp_path):
    make_run(tmp_path / "a", {"learner": "a"}, after=0.9)
    make_run(tmp_path / "b", {"learner": "b"}, questions=50)
    study = Study([tmp_path])
    assert finding_of(study)[0] == "No learner clearly won." and "not compared in 1 pair" in cautions_of(study)[0]


@pytest.mark.parametrize("seeds", [1, 3])
def test_the_interval_for_regret_holds_the_true_difference(tmp_path, seeds):
    runs, rng, held = [Run(make_run(tmp_path / str(n))) for n in range(2 * seeds)], np.random.default_rng(0), []
    for _ in range(200):
        for run, regret in zip(runs, [0.4, 0.5] * seeds, strict=True):
            run.steps["cumulative_regret"] = rng.binomial(16, regret, 100).cumsum()
        lead = regret_lead(list(zip(runs[::2], runs[1::2], strict=True)))
        held.append((lead.low <= -0.1 <= lead.high, lead.high < 0))
    coverage, power = np.mean(held, axis=0)
    assert coverage >= 0.92 and power >= 0.9
