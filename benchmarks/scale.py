"""Start-up times, and how time and memory grow with the input. Linux and macOS.

    python benchmarks/scale.py DATA

DATA is a folder with `squad/` and `covidqa/all.json.gz`.
"""

import csv
import gzip
import json
import os
import subprocess
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from time import perf_counter, sleep

from throughput import with_answer_head

from qabandit.backbones.options import PLAIN_ENCODER

QABANDIT = [sys.executable, "-m", "qabandit"]
MAXRSS_PER_GB = 1e9 if sys.platform == "darwin" else 1e9 / 1024


def start(*arguments: object) -> subprocess.Popen[bytes]:
    return subprocess.Popen([*QABANDIT, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def cost(*arguments: object) -> tuple[float, float]:
    """The seconds and the peak gigabytes of one command."""
    began = perf_counter()
    _, status, usage = os.wait4(start(*arguments).pid, 0)
    if status:
        sys.exit(f"Failed: qabandit {' '.join(map(str, arguments))}")
    return perf_counter() - began, usage.ru_maxrss / MAXRSS_PER_GB


def rows_of(squad: Path, count: int) -> list[dict[str, object]]:
    """As many different questions and passages as asked for, made from SQuAD's."""
    with gzip.open(squad / "train.jsonl.gz", "rt", encoding="utf-8") as lines:
        rows = enumerate(islice(cycle(map(json.loads, lines)), count))
        return [row | {"id": str(number), "context": f"{row['context']} {number}"} for number, row in rows]


def domain_of(squad: Path, count: int, scratch: Path) -> Path:
    folder = scratch / f"domain-{count}"
    folder.mkdir()
    (folder / "train.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows_of(squad, count)))
    (folder / "dev.jsonl.gz").symlink_to(squad / "dev.jsonl.gz")
    return folder


def log_of(squad: Path, count: int, scratch: Path) -> Path:
    with (scratch / "log.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["question", "context", "answer", "rating"])
        for row in rows_of(squad, count):
            writer.writerow([row["question"], row["context"], " ".join(str(row["context"]).split()[3:6]), "up"])
    return scratch / "log.csv"


def until_first_interaction(domain: Path, model: Path, out: Path) -> float:
    began = perf_counter()
    process = start("simulate", "--domain", domain, "--model", model, "--out", out)
    log = out / "interactions.jsonl"
    while not (log.exists() and log.stat().st_size):
        if process.poll() is not None:
            sys.exit("The run ended before its first interaction.")
        sleep(0.02)
    process.kill()
    process.wait()
    return perf_counter() - began


def main(data: Path, scratch: Path) -> None:
    def show(name: str, seconds: float, gigabytes: float | None = None) -> None:
        print(f"| {name} | {seconds:.2f} | {f'{gigabytes:.2f}' if gigabytes else ''} |", flush=True)

    def simulate(name: str, domain: Path, *arguments: object) -> None:
        out = tempfile.mkdtemp(dir=scratch)
        show(name, *cost("simulate", "--domain", domain, "--out", out, "evaluation.questions=16", *arguments))

    print("| Command | Seconds | Peak GB |\n|---|---|---|")
    for arguments in (["--help"], ["validate", "demo"], ["validate", "paper/adaptation"]):
        show(f"`{' '.join(arguments)}`, median of 9", median(cost(*arguments)[0] for _ in range(9)))
    squad, model = data / "squad", with_answer_head(PLAIN_ENCODER, scratch / "model")
    large = domain_of(squad, 100_000, scratch)
    waits = [until_first_interaction(large, model, scratch / f"first-{repeat}") for repeat in range(3)]
    show("To the first interaction, 100,000 questions, median of 3", median(waits))
    for count in (160, 1600):
        simulate(f"MiniLM, {count:,} squad questions", squad, "--model", model, "--interactions", count)
    simulate("MiniLM, 16 covidqa papers", data / "covidqa/all.json.gz", "--model", model, "--interactions", 16)
    simulate(
        "`lexical`, 10,000 questions", domain_of(squad, 10_000, scratch), "--model", "lexical", "--learner", "online"
    )
    simulate("`lexical`, 100,000 questions", large, "--model", "lexical", "--learner", "online")
    show("`data check`, a log of 200,000 rows", *cost("data", "check", log_of(squad, 200_000, scratch)))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]).resolve(), Path(folder))
