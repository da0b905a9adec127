"""How long each command takes, and its peak memory, on small and large inputs. Linux and macOS.

    python benchmarks/scale.py DATA

DATA is a folder with `squad/`. Large inputs go to the lexical model, which leaves qabandit's own costs in view.
"""

import csv
import gzip
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any

from qabandit.backbones.options import READER

MAXRSS_PER_GB = 1e9 if sys.platform == "darwin" else 1e9 / 1024
SIZES = (200, 20_000)
REPEATS = 3


def cost(*arguments: object) -> tuple[float, float]:
    """The seconds and the peak gigabytes of one command."""
    began, command = perf_counter(), [sys.executable, "-m", "qabandit", *map(str, arguments)]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit(f"Failed: {' '.join(command)}")
    return perf_counter() - began, usage.ru_maxrss / MAXRSS_PER_GB


def rows_of(squad: Path, count: int) -> Iterator[dict[str, Any]]:
    """As many different questions and passages as asked for, made from SQuAD's. Every other answer is wrong."""
    with gzip.open(squad / "train.jsonl.gz", "rt", encoding="utf-8") as lines:
        for number, row in enumerate(islice(cycle(map(json.loads, lines)), count)):
            answer = row["answers"]["text"][0] if number % 2 else " ".join(row["context"].split()[3:6])
            context = f"{row['context']} {number}"
            yield {"question": row["question"], "context": context, "answer": answer, "rating": number % 2}


def table_of(squad: Path, count: int, path: Path, *columns: str) -> Path:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, ["question", "context", "answer", *columns], extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows_of(squad, count))
    return path


def commands(squad: Path, count: int, folder: Path) -> dict[str, list[object]]:
    folder.mkdir()
    log, labels = table_of(squad, count, folder / "log.csv", "rating"), table_of(squad, count, folder / "labels.csv")
    model = ["--model", "lexical"]
    return {
        "data check": ["data", "check", log],
        "evaluate": ["evaluate", labels, *model],
        "estimate": ["estimate", log, *model],
        "learn": ["learn", log, *model, "--out", folder / "run"],
        "report": ["report", folder / "run", "--out", folder / "page.html"],
    }


def main(squad: Path, scratch: Path) -> None:
    ask = ["ask", "Who built it?", "--context", "Ann Lee built it in 1901.", "--model", READER]
    cost(*ask)  # Downloads the model.
    for arguments in (["--help"], ["validate", "demo"], ask):
        print(f"`{arguments[0]}`: {median(cost(*arguments)[0] for _ in range(REPEATS)):.2f} s")
    print("\n| Command | Rows | Seconds | Peak GB |\n|---|--:|--:|--:|")
    for count in SIZES:
        for name, command in commands(squad, count, scratch / str(count)).items():
            seconds, gigabytes = cost(*command)
            print(f"| `{name}` | {count:,} | {seconds:.1f} | {gigabytes:.2f} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1], "squad"), Path(temporary))
