"""Questions a second of qabandit and of a plain transformers loop, run in turn on this machine.

    python benchmarks/throughput.py YARDSTICK.py DATA [--cases PATTERN] [--repeats N]

DATA is a folder with `squad/train.jsonl.gz` and `duorc/all.jsonl.gz`. Both sides get the same questions in the same
batches of 16. Both clocks start after one batch, except that of `evaluate`. Only qabandit's includes tokenising.
The last column takes qabandit's rate from `summary.json` instead, which includes the first batch.
"""

import argparse
import gzip
import json
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from qabandit.api import Example
from qabandit.backbones.options import PLAIN_ENCODER, READER
from qabandit.core.randomness import generator, shuffled
from qabandit.registry.blocks import resolve

BATCH = 16
CLOCK = Path(__file__).with_name("clock.py")
FILES = {"squad": "squad/train.jsonl.gz", "duorc": "duorc/all.jsonl.gz"}

# The yardstick has no float32 switch, so it runs with its test for bfloat16 hardware answered in the negative.
IN_FLOAT32 = (
    "import runpy, sys; main = runpy.run_path(sys.argv.pop(1))['main'];"
    "main.__globals__['has_bfloat16'] = lambda: False; main()"
)


class Rates(NamedTuple):
    after_first_batch: float
    whole: float


@dataclass(frozen=True)
class Case:
    model: str
    data: str
    questions: int
    tasks: tuple[str, ...] = ("learn",)
    """`learn`, or `evaluate` and `log` (the offline logging pass), which the yardstick's answering stands for."""
    styles: tuple[str, ...] = ("tuned",)
    precision: str = "auto"

    def __str__(self) -> str:
        return f"{self.model} {self.data} {self.tasks[0]}" + " float32" * (self.precision == "float32")


CASES = [
    Case("MiniLM", "squad", 256, styles=("tuned", "paper")),
    Case("MiniLM", "duorc", 48),
    Case("DistilBERT", "squad", 112, styles=("tuned", "paper")),
    Case("DistilBERT", "duorc", 32),
    Case("MiniLM", "squad", 1024, tasks=("evaluate", "log")),
    Case("DistilBERT", "squad", 384, tasks=("evaluate",)),
    Case("MiniLM", "squad", 96, precision="float32"),
]


def last_json(*command: object) -> dict[str, float]:
    result = subprocess.run([sys.executable, *map(str, command)], capture_output=True, text=True)
    if result.returncode:
        sys.exit(result.stderr)
    last = result.stdout.splitlines()[-1]
    return json.loads(last) if last.startswith("{") else {}


def write_rows(path: Path, examples: list[Example]) -> Path:
    with gzip.open(path, "wt", encoding="utf-8") as file:
        for example in examples:
            question, span = example.question, example.gold.spans[0]
            answers = {"text": [question.context[span.start : span.end]], "answer_start": [span.start]}
            row = {"id": question.id, "question": question.text, "context": question.context, "answers": answers}
            print(json.dumps(row), file=file)
    return path


def with_answer_head(model: str, folder: Path) -> Path:
    """qabandit refuses a random head, and which weights it holds does not change the time."""
    from transformers import AutoModelForQuestionAnswering, AutoTokenizer, logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    AutoModelForQuestionAnswering.from_pretrained(model, num_labels=2).float().save_pretrained(folder)
    AutoTokenizer.from_pretrained(model).save_pretrained(folder)
    return folder


def time_yardstick(script: Path, case: Case, style: str, model: Path, data: Path, questions: int) -> float:
    task = "learn" if "learn" in case.tasks else "answer"
    if style == "paper":  # All its windows cost the same, so few batches time it.
        questions = max(questions // BATCH // 16, 1) * BATCH
    start = ["-c", IN_FLOAT32, script] if case.precision == "float32" else [script]
    flags = ["--style", style, "--task", task, "--questions", questions]
    return last_json(*start, model, data, *flags)["questions_per_second"]


def time_qabandit(case: Case, task: str, model: Path, domain: Path) -> Rates:
    settings = ["--model", model, f"backbone.precision={case.precision}"]
    if task == "evaluate":
        scored = last_json("-m", "qabandit", "evaluate", domain / "train.jsonl.gz", "--json", *settings)
        return Rates(scored["questions_per_second"], scored["questions_per_second"])
    # With no rating to replay, the offline learner does its logging pass alone.
    silent = ["--learner", "offline-ips", "reward={use: noisy-user, silence: 1}"]
    settings += silent if task == "log" else ["--learner", "online"]
    settings += [f"plugins=[{CLOCK}]", "trackers=[clock]", "evaluation.every=1000000", "report.write=false"]
    with tempfile.TemporaryDirectory() as out:
        last_json("-m", "qabandit", "simulate", "--domain", domain, "--out", out, *settings)
        summary = json.loads(Path(out, "summary.json").read_text())
        return Rates(float(Path(out, "rate.txt").read_text()), summary["questions_per_second"])


def measure(case: Case, options: argparse.Namespace, model: Path, scratch: Path) -> dict[str, list[Any]]:
    """The rates of each task and each style. Each repeat takes other questions."""
    dataset = resolve("dataset", {"use": "files", "path": options.data / FILES[case.data]}).build()
    examples = [example for example in dataset.load("test").examples if example.gold.spans]
    rates: dict[str, list[Any]] = {name: [] for name in case.tasks + case.styles}
    for repeat in range(options.repeats):
        *pool, spare = shuffled(examples, generator(repeat, "benchmark"))
        timed = case.questions * options.scale
        chosen = pool[: BATCH + timed]
        write_rows(scratch / "train.jsonl.gz", chosen)
        write_rows(scratch / "dev.jsonl.gz", [spare])
        in_order = write_rows(scratch / "yardstick.gz", shuffled(chosen, generator(0, "order")))
        for style in case.styles:
            rates[style].append(time_yardstick(options.yardstick, case, style, model, in_order, timed))
        for task in case.tasks:
            rates[task].append(time_qabandit(case, task, model, scratch))
    return rates


def row(name: str, style: str, ours: list[Rates], theirs: list[float]) -> str:
    pairs = list(zip(ours, theirs, strict=True))
    ratios = [mine.after_first_batch / other for mine, other in pairs]
    cells = [
        name,
        f"{median(mine.after_first_batch for mine in ours):.1f}",
        f"`{style}` {median(theirs):.1f}",
        f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})",
        f"{median(mine.whole / other for mine, other in pairs):.2f}",
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("yardstick", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cases", default="", help="a regular expression over the names of the cases")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--scale", type=int, default=1, help="this many times the questions, for a GPU")
    parser.add_argument("--minilm", default=PLAIN_ENCODER)
    parser.add_argument("--distilbert", default=READER)
    options = parser.parse_args()

    print(f"{os.cpu_count()} cores. Medians of {options.repeats}, and the range of the ratio.\n")
    print("| Case | qabandit | Yardstick | Ratio | With the first batch |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for case in (case for case in CASES if re.search(options.cases, str(case))):
            model = with_answer_head(getattr(options, case.model.lower()), Path(scratch, case.model))
            rates = measure(case, options, model, Path(scratch))
            for task, style in product(case.tasks, case.styles):
                name = str(case).replace(case.tasks[0], task)
                print(row(name, style, rates[task], rates[style]), flush=True)


if __name__ == "__main__":
    main()
