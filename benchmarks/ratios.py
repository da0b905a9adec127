"""qabandit's speed against the peers that one would otherwise use, run in turn on this machine.

    python benchmarks/ratios.py DATA

DATA is a folder with `squad/` and `duorc/all.jsonl.gz`. A processor with AVX-512 is measured twice: as it is, and held
to AVX2. Answering needs the `benchmarks` extra.
"""

import argparse
import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import torch
from learning import qabandit_rate, tuned_loop_rate, warm_minilm

from qabandit import Reader
from qabandit.api import Example
from qabandit.backbones.options import READER
from qabandit.backbones.transformers.hardware import CPU, has_avx512, has_bfloat16
from qabandit.core.memory import keep_freed_memory
from qabandit.core.randomness import generator, shuffled
from qabandit.registry.blocks import resolve

HELD_TO_AVX2 = {"ONEDNN_MAX_CPU_ISA": "AVX2", "MKL_ENABLE_INSTRUCTIONS": "AVX2", "ATEN_CPU_CAPABILITY": "avx2"}
SHORT, LONG = "squad", "duorc/all.jsonl.gz"

type Rates = dict[str, list[float]]
type Timer = Callable[[Sequence[Example]], float]


def in_turn(timers: Mapping[str, Timer], data: Path, questions: int, repeats: int) -> Rates:
    """Each one's questions a second. Each repeat takes other questions, and a short first one is not counted."""
    examples = resolve("dataset", {"use": "files", "path": data}).build().load("test").examples
    pool = shuffled([example for example in examples if example.gold.spans], generator(0, "benchmark"))
    for timer in timers.values():
        timer(pool[-max(questions // 4, 1) :])
    rates: Rates = {name: [] for name in timers}
    for repeat in range(repeats):
        for name, timer in timers.items():
            rates[name].append(timer(pool[repeat * questions :][:questions]))
    return rates


def row(work: str, rates: Rates, ours: str, theirs: str) -> str:
    ratios = [mine / other for mine, other in zip(rates[ours], rates[theirs], strict=True)]
    spread = f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
    return f"| {work} | {ours} {median(rates[ours]):.1f} | {theirs} {median(rates[theirs]):.1f} | {spread} |"


def learning_rows(options: argparse.Namespace) -> Iterator[str]:
    model = warm_minilm(options.data / SHORT, options.models)
    timers: dict[str, Timer] = {
        "tuned loop": partial(tuned_loop_rate, model),
        "`online`": partial(qabandit_rate, model, learner="online"),
        # Without a given error rate its guard may skip steps, which would flatter so short a run.
        "`likelihood`": partial(qabandit_rate, model, learner={"use": "likelihood", "error_rate": 0}),
    }
    silent = {
        "90% silent": partial(qabandit_rate, model, learner="online", reward={"use": "noisy-user", "silence": 0.9})
    }
    for name, data, questions, more in (("short", SHORT, 96, silent), ("long", LONG, 16, {})):
        size = max(round(questions * options.scale * (1 + has_bfloat16(CPU))), 1)
        rates = in_turn(timers | more, options.data / data, size, options.repeats)
        for learner in ("`online`", "`likelihood`"):
            yield row(f"Learning, {name} passages", rates, learner, "tuned loop")
        if more:
            yield row("Share of the time left with silence", rates, "`online`", "90% silent")


def answering_rows(options: argparse.Namespace) -> Iterator[str]:
    from peers import OnnxRuntime, OpenVino

    def rate(answer: Callable[[list[tuple[str, str]]], object], examples: Sequence[Example]) -> float:
        began = perf_counter()
        answer([(example.question.text, example.question.context) for example in examples])
        return len(examples) / (perf_counter() - began)

    answerers = {
        "`int8`": Reader(READER, precision="int8"),
        "`auto`": Reader(READER),
        "OpenVINO": OpenVino(READER, options.models),
        "ONNX Runtime": OnnxRuntime(READER, options.models),
    }
    size = max(round(32 * options.scale * (1 + 2 * has_avx512(CPU))), 1)
    ways = {
        "one at a time": lambda answerer, pairs: [answerer.ask(*pair) for pair in pairs],
        "many": lambda answerer, pairs: answerer.ask_many(pairs),
    }
    for way, answer in ways.items():
        timers: dict[str, Timer] = {name: partial(rate, partial(answer, each)) for name, each in answerers.items()}
        rates = in_turn(timers, options.data / SHORT, size, options.repeats)
        for theirs in ("ONNX Runtime", "OpenVINO", "`auto`"):
            yield row(f"Answering {way}", rates, "`int8`", theirs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=["learning", "answering"])
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--scale", type=float, default=1, help="this many times the questions")
    parser.add_argument("--models", type=Path, help="keep the warm start and the exported models here for next time")
    parser.add_argument("--once", action="store_true", help="do not measure again held to AVX2")
    options = parser.parse_args()
    keep_freed_memory()  # For every side alike.

    with TemporaryDirectory() as scratch:
        options.models = options.models or Path(scratch)
        options.models.mkdir(exist_ok=True)
        kind = torch.backends.cpu.get_cpu_capability() + " with bfloat16" * has_bfloat16(CPU)
        print(f"\n{kind}, {torch.get_num_threads()} threads. Questions a second, medians of {options.repeats}.\n")
        print("| Work | qabandit | Against | Ratio, and its range |\n|---|---|---|---|")
        for name, rows in (("learning", learning_rows), ("answering", answering_rows)):
            for line in rows(options) if options.only in (None, name) else ():
                print(line, flush=True)
        if has_avx512(CPU) and not options.once:
            again = [sys.executable, *sys.argv, "--models", options.models]
            subprocess.run(again, env=os.environ | HELD_TO_AVX2, check=True)
            print("\nONNX Runtime has no switch that holds it to AVX2, so it used all of the processor both times.")


if __name__ == "__main__":
    main()
