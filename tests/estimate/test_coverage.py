"""How often the 95% intervals hold a known truth. `pytest -s` prints it, and QABANDIT_TRIALS sets the logs drawn."""

import os

import numpy as np
import pytest
from runs_of import log_of, run_small

from qabandit.core.records import Interaction
from qabandit.judging.difference import difference
from qabandit.judging.estimate import estimate
from qabandit.judging.evidence import Evidence
from qabandit.judging.labelled import LabelledJudge
from qabandit.models.opening import open_model
from qabandit.recipe.errors import validated_block

TRIALS = int(os.environ.get("QABANDIT_TRIALS", 40))
RANKS = np.arange(40)
# The logging model's odds by rank, the target's, the mean rating by rank, and the size of the log.
CASES = {
    "sampled": (0.7**RANKS, [3, 2, 1], None, 400),
    "sampled, 30 ratings": (0.7**RANKS, [3, 2, 1], None, 30),
    "heavy tail of right answers": (0.4**RANKS, 0.8**RANKS, [0.2] * 4 + [0.95] * 36, 400),
    "negligible mass": ([1, 1, *[1e-6] * 38], [9, 9, 2], [0.1, 0.1, 1], 400),
    "top three only": ([8, 1, 1], [6, 2, 1, 1], [0.5, 0.9, 0.9, 0], 400),
    "argmax": ([1], [8, 2], [0.6, 1], 400),
    "the logging model, nearly always right": ([1], [1], [0.97], 60),
}


def report(name, results):
    """`results` pairs each estimate with its truth."""
    held = np.mean([found.interval.low <= truth <= found.interval.high for found, truth in results])
    width = np.mean([found.interval.high - found.interval.low for found, _ in results])
    points = np.mean([found.reason is None for found, _ in results])
    print(f"\n{name}: {held:.1%} of {len(results)} covered, width {width:.2f}, {points:.0%} points")
    return held


@pytest.mark.parametrize("name", CASES)
def test_intervals_cover_the_truth(world, name):
    logging, target, quality, size = CASES[name]
    place, rng = world(logging, quality), np.random.default_rng(0)
    values, changes = [], []
    for _ in range(TRIALS):
        log = place.log(rng, size)
        old, new = (Evidence.weigh(log, place.answers(rng, size, odds)) for odds in ([1], target))
        values.append((estimate(new), place.truth(target)))
        changes.append((difference(old, new), place.truth(target) - place.truth([1])))
    assert report(name, values) >= 0.9
    assert report(f"{name}, paired", changes) >= 0.9
    assert all(found.ips.low <= found.bounds.low <= found.ips.high for found, _ in values if found.ips)


def test_intervals_cover_another_models_rating_on_the_logs_of_sampling_runs(tmp_path):
    run_small(tmp_path / "target", "seed=999", "warm_start.examples=16", "interactions=0")
    target = open_model(tmp_path / "target")
    population = validated_block("dataset", "demo").build().load("train").examples
    truth = LabelledJudge(population).score(target.answers([example.question for example in population])).em / 100
    results = []
    for seed in range(TRIALS // 4):
        options = (f"seed={seed}", "warm_start.examples=8", "interactions=300", "learner.choice=sample")
        run_small(tmp_path / str(seed), *options)
        log = [Interaction.from_row(row) for row in log_of(tmp_path / str(seed))]
        results.append((estimate(Evidence.weigh(log, target.answers([logged.question for logged in log]))), truth))
    assert report("lexical runs", results) >= 0.9
