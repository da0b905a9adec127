import numpy as np
import pytest
from report.made_runs import make_run

from qabandit.report.intervals import widened
from qabandit.report.study import Study


def change(folder, finals):
    for seed, after in enumerate(finals):
        make_run(folder / str(seed), {"seed": seed}, before=0.4, after=after, questions=200)
    (group,) = Study([folder]).groups
    return group.change, [run.summary.comparison for run in group.runs]


def test_seeds_that_agree_add_no_questions(tmp_path):
    pooled, own = change(tmp_path, [0.5] * 3)
    assert (pooled.difference, pooled.low, pooled.high) == pytest.approx((10, own[0].low, own[0].high))


def test_seeds_that_disagree_leave_the_verdict_open(tmp_path):
    pooled, own = change(tmp_path, [0.46, 0.5, 0.9])
    assert [each.verdict for each in own] == ["better"] * 3
    assert pooled.difference == pytest.approx(22)
    assert pooled.verdict == "cannot tell"


def test_with_no_margin_over_questions_it_is_students_interval():
    found = widened("F1", [1, 2, 3], 2, 2)
    assert (found.low, found.high) == pytest.approx((2 - 4.3027 / 3**0.5, 2 + 4.3027 / 3**0.5), abs=1e-3)


@pytest.mark.parametrize("seed_spread", [0, 1, 5])
def test_the_interval_holds_the_true_change(seed_spread):
    rng, trials, held = np.random.default_rng(0), 2000, 0
    for _ in range(trials):
        changes = rng.normal(0, seed_spread, (3, 1)) + rng.normal(0, 20, 200) + rng.normal(0, 20, (3, 200))
        margin = 1.96 * changes.mean(axis=0).std(ddof=1) / 200**0.5
        found = widened("F1", changes.mean(axis=1).tolist(), changes.mean() - margin, changes.mean() + margin)
        held += found.low <= 0 <= found.high
    assert held / trials >= 0.945
