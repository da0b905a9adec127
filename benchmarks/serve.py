"""What `qabandit serve` adds to the model's own time: python benchmarks/serve.py [--model M] [--answers N]

Each question goes to a model in this process and to the real server, over one loopback connection.
"""

import argparse
from pathlib import Path
from random import Random
from statistics import median, quantiles
from tempfile import TemporaryDirectory

from serve_clients import Client, serving, timed

from qabandit import Reader
from qabandit.recipe.errors import validated_block

WARM_UP = 20


def measure(reader: Reader, client: Client, answers: int) -> dict[str, list[float]]:
    times: dict[str, list[float]] = {"model alone": [], "served": [], "overhead": [], "rating": []}
    examples = validated_block("dataset", {"use": "demo", "train": WARM_UP + answers}).build().load("train").examples
    # One side after the other: torch's threads spin for a while after their work, and would take the server's cores.
    times_alone = [timed(reader.ask, example.question.text, example.question.context)[0] for example in examples]
    rng = Random(0)
    for example, alone in zip(examples, times_alone, strict=True):
        served, reply = timed(client.ask, example)
        rating, _ = timed(client.rate, reply, example, rng)
        for values, value in zip(times.values(), (alone, served, served - alone, rating), strict=True):
            values.append(value)
    return {name: values[WARM_UP:] for name, values in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="lexical")
    parser.add_argument("--answers", type=int, default=500)
    parser.add_argument("--explore", default="0.1")
    options = parser.parse_args()
    with TemporaryDirectory(dir=".") as folder:  # Not the system's, which may be in memory and never sync.
        flags = ["--model", options.model, "--log", Path(folder, "log.jsonl"), "--explore", options.explore]
        with serving(*flags) as server:
            times = measure(Reader(options.model), Client(server.address, silence=0), options.answers)
    for name, values in times.items():
        print(f"{name:<12} median {median(values):6.2f} ms   95th percentile {quantiles(values, n=20)[-1]:6.2f} ms")


if __name__ == "__main__":
    main()
