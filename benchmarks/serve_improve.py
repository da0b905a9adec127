"""Does `--improve` help with no labels? python benchmarks/serve_improve.py --model M --data DOMAIN --out DIR

Simulated `realistic` users ask the domain's training questions over HTTP, each once. The server has its defaults, and
gets only questions, passages and ratings. Afterwards each model that served is scored on the domain's dev questions.
"""

import argparse
import time
from pathlib import Path
from random import Random

from serve_clients import Client, examples_of, serving

from qabandit.core.randomness import shuffled
from qabandit.judging.labelled import LabelledJudge, fixed_subset
from qabandit.models.card import TrainedOn
from qabandit.models.opening import open_model
from qabandit.serve.improving.store import Store

USERS = 50
# Real questions come far more slowly than a model trains. At full speed, the data would be used up meanwhile.
SECONDS_BETWEEN_QUESTIONS_IN_TRAINING = 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="lexical")
    parser.add_argument("--data", default="demo")
    parser.add_argument("--out", type=Path, required=True, help="a new folder")
    parser.add_argument("--questions", type=int, default=8000, help="the most that are asked")
    parser.add_argument("--promotions", type=int, default=2, help="stop after this many")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    options.out.mkdir(parents=True)
    rng, store, seen = Random(options.seed), Store(options.out / "models"), TrainedOn.of(options.model)
    stream = [example for example in shuffled(examples_of(options.data, "train"), rng) if example.question not in seen]

    with serving("--model", options.model, "--log", options.out / "feedback.jsonl", "--improve", store.path) as server:
        client, asked, ratings = Client(server.address), 0, 0
        for example in stream[: options.questions]:
            ratings += client.rate(client.ask(example, f"user-{rng.randrange(USERS)}"), example, rng) is not None
            asked, stages = asked + 1, [version.stage for version in store.read().versions]
            if stages.count("promoted") >= options.promotions:
                break
            if stages[-1] == "training":
                time.sleep(SECONDS_BETWEEN_QUESTIONS_IN_TRAINING)
    print(f"{asked:,} questions and {ratings:,} ratings, with no failed request.")

    history, judge = store.read(), LabelledJudge(fixed_subset(examples_of(options.data, "dev"), 1000))
    answers = {}
    for version in history.versions:
        line = f"{version.name}: {version.stage}, from {version.ratings:,} ratings. {version.trial or ''}"
        if version.has_served:
            answers[version.name] = open_model(store.model(history, version.name)).answers(judge.questions)
            line += f" Held-out F1 {judge.score(answers[version.name]).f1:.1f}"
        print(line)
    print(f"{history.serving} against v0: {judge.compare(answers['v0'], answers[history.serving])}")


if __name__ == "__main__":
    main()
