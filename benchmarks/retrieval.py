"""Answering from retrieved passages. Linux and macOS.

    python benchmarks/retrieval.py gain DATA OUT [KEY=VALUE ...]    what feedback buys on pooled Natural Questions
    python benchmarks/retrieval.py scale DATA                       how a library's time and memory grow

DATA is a folder with `nq/`. `gain` keeps its runs in OUT, and continues them if it is started again.
"""

import os
import resource
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from itertools import batched, cycle, islice
from operator import sub
from pathlib import Path
from statistics import mean
from time import process_time

import qabandit
from qabandit.backbones.options import READER
from qabandit.core.gold import Example
from qabandit.core.statistics import paired_interval
from qabandit.registry.blocks import resolve
from qabandit.retrievers.library import Library
from qabandit.runs.folder import RunFolder

MAXRSS_PER_MB = 1e6 if sys.platform == "darwin" else 1e6 / 1024
PASSAGES_PER_FILE = 100


def gain(data: Path, out: Path, overrides: list[str]) -> None:
    recipe = {
        "dataset": {"use": "files", "path": str(data / "nq")},
        "backbone": {"model": READER},
        "retrieval": {"use": "bm25", "passages": 3},
        "reward": "realistic",
        "interactions": 2500,  # A fifth of these users stay silent, which leaves 2,000 ratings.
        "evaluation": {"questions": 500, "every": 10**6},
    }
    alone = qabandit.run(recipe, *overrides, "retrieval.passages=1", "interactions=0", out=out / "first", resume=True)
    three = qabandit.run(recipe, *overrides, out=out / "three", resume=True)
    print(three.summary.retrieval, f"{three.summary.rated:,} ratings.")
    baseline = _scores(alone.path, "initial")
    print(
        f"| Reading | F1 | Change, with 95% interval |\n|---|--:|--:|\n| the first passage | {mean(baseline):.1f} | |"
    )
    for name, moment in (("three passages", "initial"), ("three, after feedback", "final")):
        scores = _scores(three.path, moment)
        change, low, high = paired_interval(list(map(sub, scores, baseline, strict=True)), range(len(scores)))
        print(f"| {name} | {mean(scores):.1f} | {change:+.1f} ({low:+.1f} to {high:+.1f}) |")


def _scores(run: Path, moment: str) -> list[float]:
    return [100 * row[moment]["f1"] for row in RunFolder(run).answers()]


def scale(data: Path, scratch: Path) -> None:
    os.environ["QABANDIT_CACHE"] = str(scratch / "cache")
    examples = resolve("dataset", {"use": "files", "path": data / "nq"}).build().load("train").examples
    questions = [example.question.text for example in examples[:500]]
    print(
        "| Passages | First start, s | Peak MB | Restart, s | Peak MB | One changed file, s | Search, ms | Answer, ms |"
    )
    print("|--:" * 8 + "|")
    for count in (10_000, 100_000):
        folder = _documents(examples, count, scratch / str(count))
        first, again = _alone(_start, folder), _alone(_start, folder)
        rest = _alone(_use, folder, questions)
        print(
            f"| {count:,} |", *(f"{figure:.{int(figure < 100)}f} |" for figure in (*first, *again, *rest)), flush=True
        )


def _documents(examples: list[Example], count: int, folder: Path) -> Path:
    """Markdown files of real passages. They repeat under headings of their own, which adds a new word for each."""
    texts = dict.fromkeys(example.question.context.encode()[:700].decode(errors="ignore") for example in examples)
    sections = (f"# Part {number}\n\n{text}\n\n" for number, text in enumerate(islice(cycle(texts), count)))
    folder.mkdir()
    for number, file in enumerate(batched(sections, PASSAGES_PER_FILE, strict=True)):
        (folder / f"{number}.md").write_text("".join(file), encoding="utf-8")
    return folder


def _alone(measure: Callable[..., list[float]], *arguments: object) -> list[float]:
    """In a process of its own, for its peak memory and so that nothing is warm but the cache."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(measure, *arguments).result()


def _seconds(work: Callable[[], object]) -> float:
    began = process_time()
    work()
    return process_time() - began


def _start(folder: Path) -> list[float]:
    return [_seconds(lambda: Library(folder)), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / MAXRSS_PER_MB]


def _use(folder: Path, questions: list[str]) -> list[float]:
    reader = qabandit.Reader(READER, docs=folder)
    library, asked = reader.library, questions[:20]
    assert library is not None
    (folder / "new.md").write_text("A new page.")
    change = _seconds(library.refresh)
    search = _seconds(lambda: [library.find(text) for text in questions]) / len(questions)
    reader.ask(questions[-1])
    answer = _seconds(lambda: [reader.model.answers([library.find(text).question]) for text in asked]) / len(asked)
    return [change, 1000 * search, 1000 * answer]


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["gain", data, out, *overrides]:
            gain(Path(data), Path(out), overrides)
        case ["scale", data]:
            with tempfile.TemporaryDirectory() as scratch:
                scale(Path(data), Path(scratch))
        case _:
            sys.exit(__doc__)
