"""How often and how soon a live trial promotes: python benchmarks/serve_trials.py [--models OLD NEW --data DOMAIN]

The verdict is read after every rating. A plain A/B split is the same test, with a coin for every question. All ratings
count toward a trial's length, also where the two models agree. With --models, the `realistic` user rates two real
models' answers. Without, the models are made up: each has a chance of praise, and they differ on a share of questions.
"""

import argparse
from collections.abc import Callable, Iterator
from math import inf
from random import Random
from statistics import median

from serve_clients import examples_of

from qabandit.core.scoring import plain_words
from qabandit.judging.labelled import LabelledJudge, fixed_subset
from qabandit.judging.trial import Trial
from qabandit.models.opening import open_model
from qabandit.recipe.errors import validated_block
from qabandit.serve.improving.options import ImproveOptions

type Draw = Callable[[Random], tuple[bool, float, float]]
"""One question: whether the answers differ, and the chance of praise for the incumbent's and for the challenger's."""

OPTIONS = ImproveOptions()
LEARNED_FROM = OPTIONS.every + OPTIONS.trial
"""As for a server's second challenger."""
RATINGS_FOR_A_CHANCE = 200


def ratings_to_promotion(draw: Draw, rng: Random, users: int, split: bool, flood: bool) -> float:
    """Infinite if it is not promoted. With `flood`, one more user praises the challenger as often as the rest rate."""
    trial = Trial()
    count = 0
    while count < OPTIONS.trial or count < OPTIONS.trial_length(LEARNED_FROM, trial.lead > 0):
        count += 1
        differ, *chances = draw(rng)
        if differ or split:
            shown = rng.random() < 0.5
            trial.hear(float(rng.random() < chances[shown]), shown, rng.randrange(users))
            if flood:
                trial.hear(1.0, True, "flood")
            if (verdict := trial.verdict) != "cannot tell":
                return count if verdict == "better" else inf
    return inf


def made_up(differ: float, points: float) -> Draw:
    gap = points / 100 / differ
    return lambda rng: (True, 0.5 - gap / 2, 0.5 + gap / 2) if rng.random() < differ else (False, 0.6, 0.6)


def real_cases(models: list[str], data: str) -> Iterator[tuple[str, Draw]]:
    judge = LabelledJudge(fixed_subset(examples_of(data, "dev"), 1000))
    old, new = (open_model(model).answers(judge.questions) for model in models)
    user, rng = validated_block("reward", {"use": "realistic", "silence": 0}).build(), Random(0)
    rows = []
    for example, *pair in zip(judge.examples, old, new, strict=True):
        praise = [sum(user.rate(one, example, rng).observed for _ in range(RATINGS_FOR_A_CHANCE)) for one in pair]
        differ = plain_words(pair[0].text) != plain_words(pair[1].text)
        rows.append((differ, praise[0] / RATINGS_FOR_A_CHANCE, praise[differ] / RATINGS_FOR_A_CHANCE))
    swapped = [(differ, second, first) for differ, first, second in rows]
    points = 100 * sum(second - first for _, first, second in rows) / len(rows)
    share = sum(differ for differ, _, _ in rows) / len(rows)
    print(f"{judge.compare(old, new)}. The rating changes by {points:+.1f}, and {share:.0%} of the answers differ.")
    yield "equal: swapped at random", lambda rng: rng.choice(rng.choice((rows, swapped)))
    yield "worse: swapped", lambda rng: rng.choice(swapped)
    yield "better", lambda rng: rng.choice(rows)


def made_up_cases() -> Iterator[tuple[str, Draw]]:
    yield "equal, 40% differ", made_up(0.4, 0)
    yield "worse by 2, 40% differ", made_up(0.4, -2)
    yield "better by 5, 60% differ", made_up(0.6, 5)
    for differ in (0.2, 0.4, 0.6):
        yield f"better by 10, {differ:.0%} differ", made_up(differ, 10)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs=2, metavar=("OLD", "NEW"))
    parser.add_argument("--data", default="demo")
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--users", type=int, default=50)
    options = parser.parse_args()

    def report(name: str, draw: Draw, split: bool = False, flood: bool = False) -> None:
        rngs = (Random(f"{name}/{trial}") for trial in range(options.trials))
        counts = [ratings_to_promotion(draw, rng, options.users, split, flood) for rng in rngs]
        promoted = sum(count < inf for count in counts) / len(counts)
        print(f"{name:<42} promoted: {promoted:6.1%}   median {median(counts):,.0f}")

    for name, draw in real_cases(options.models, options.data) if options.models else made_up_cases():
        report(name, draw)
        if name.startswith("equal"):
            report(f"{name}, with a flood", draw, flood=True)
        if name in ("better", "better by 10, 40% differ"):
            report(f"{name}, as an A/B split", draw, split=True)


if __name__ == "__main__":
    main()
