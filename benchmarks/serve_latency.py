"""The time to an answer while `--improve` works: python benchmarks/serve_latency.py --model M --data DOMAIN

One client asks the same questions, one after the other: of the idle server, and again and again while a challenger
trains, from the start of its process to its end, and once more during its trial.
"""

import argparse
import time
from collections.abc import Iterable
from itertools import cycle, takewhile
from pathlib import Path
from random import Random
from statistics import median, quantiles
from tempfile import TemporaryDirectory

from serve_clients import Client, examples_of, serving, timed

from qabandit.core.gold import Example
from qabandit.serve.improving.options import ImproveOptions
from qabandit.serve.improving.store import Store

QUESTIONS = ImproveOptions().every


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="lexical")
    parser.add_argument("--data", default="demo")
    options = parser.parse_args()
    rng = Random(0)
    examples = rng.sample(examples_of(options.data, "train"), QUESTIONS)
    with TemporaryDirectory(dir=".") as folder:
        store = Store(Path(folder, "models"))
        with serving("--model", options.model, "--log", Path(folder, "log.jsonl"), "--improve", store.path) as server:
            client = Client(server.address, silence=0)

            def training() -> bool:
                return store.read().versions[-1].stage == "training"

            replies = [client.ask(example) for example in examples]  # They also warm the server up.
            times = {"idle": milliseconds(client, examples)}
            for reply, example in zip(replies, examples, strict=True):
                client.rate(reply, example, rng)
            while not training():
                time.sleep(0.01)
            times["training"] = milliseconds(client, takewhile(lambda _: training(), cycle(examples)))
            times["on trial"] = milliseconds(client, examples)
    tails = {name: quantiles(values, n=20)[-1] for name, values in times.items()}
    for name, values in times.items():
        print(
            f"{name:<9} {len(values):5,} answers   median {median(values):6.1f} ms   "
            f"95th percentile {tails[name]:6.1f} ms, {tails[name] / tails['idle']:.2f} times idle"
        )


def milliseconds(client: Client, examples: Iterable[Example]) -> list[float]:
    return [timed(client.ask, example)[0] for example in examples]


if __name__ == "__main__":
    main()
