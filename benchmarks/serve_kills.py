"""Eight clients, and `kill -9` at the worst moments: python benchmarks/serve_kills.py [--rounds N] [--data DOMAIN]

Each round kills the server while a challenger trains, then the training alone, then the server as it records a
promotion. A rollback and a second promotion follow, with the server left alive. It fails if an acknowledged rating
is lost, if an answer is not that of the saved model that the reply names, or if a live server fails a request.
"""

import argparse
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from threading import Event

import psutil
from serve_clients import Client, Server, examples_of, serving

from qabandit.core.gold import Example
from qabandit.models.opening import open_model
from qabandit.reading.logs import read_log
from qabandit.reading.options import LogOptions
from qabandit.serve.improving.rollback import roll_back, taken_up_by_a_server
from qabandit.serve.improving.store import HISTORY, Store

CLIENTS = 8
PAUSE_SECONDS = 0.1
PATIENCE_SECONDS = 600


@dataclass
class Round:
    examples: Sequence[Example]
    store: Store
    log: Path
    acknowledged: dict[str, float] = field(default_factory=dict)

    @contextmanager
    def traffic(self) -> Iterator[Server]:
        """A server under load, which is killed when the block ends. A request that fails before that is an error."""
        ending = Event()
        flags = ("--model", "lexical", "--log", self.log, "--improve", self.store.path, "improve.disk_gb=100")
        with serving(*flags) as server, ThreadPoolExecutor(CLIENTS) as pool:
            clients = [pool.submit(self._use, Client(server.address), ending) for _ in range(CLIENTS)]
            try:
                yield server
            finally:
                children = psutil.Process(server.process.pid).children()
                ending.set()
                server.process.kill()
            for client in clients:
                client.result()
            wait_until(lambda: not any(map(is_alive, children)))

    def _use(self, client: Client, ending: Event) -> None:
        rng = Random()
        try:
            while True:
                example = rng.choice(self.examples)
                reply = client.ask(example, f"user-{rng.randrange(50)}")
                if (rating := client.rate(reply, example, rng)) is not None:
                    self.acknowledged[reply["id"]] = rating
                time.sleep(PAUSE_SECONDS)
        except Exception:
            if not ending.is_set():
                raise

    def play(self) -> None:
        with self.traffic():
            wait_until(self.store.run("v1").exists)
        with self.traffic() as server:
            assert self.stage() == "training", "The restart did not take up the training."
            wait_until(lambda: bool(trainers(server)))
            trainers(server)[0].kill()
            wait_until(lambda: self.store.read()["v1"].stage == "dropped")
            while self.store.read().serving == "v0" and not self._is_ending_a_trial():
                wait_until(lambda: self.stage() == "on trial")
                time.sleep(0.001)
        cut = self.store.read()
        print(f"Killed with {cut.versions[-1].name} recorded as {self.stage()}, and {cut.loaded} as loaded.")
        with self.traffic():
            wait_until(lambda: self.store.read().loaded != "v0")
            roll_back(self.store, "v0")
            assert taken_up_by_a_server(self.store, "v0")
            wait_until(lambda: self.store.read().loaded != "v0")
            time.sleep(1)

    def stage(self) -> str:
        return self.store.read().versions[-1].stage

    def _is_ending_a_trial(self) -> bool:
        return (self.store.path / f".{HISTORY}.partial").exists() and self.stage() == "on trial"

    def check(self) -> str:
        history, logged = self.store.read(), read_log(LogOptions(paths=[self.log])).interactions
        lost = self.acknowledged.items() - {(row.id, row.rating) for row in logged}
        assert not lost, f"{len(lost)} acknowledged ratings are not in the log."
        checked = 0
        for name in (version.name for version in history.versions if version.has_served):
            rows = [row for row in logged if row.model == name]
            again = open_model(self.store.model(history, name)).answers([row.question for row in rows])
            assert again == [row.answer for row in rows], f"Some answers are not those of {name}."
            checked += len(rows)
        stages = ", ".join(f"{version.name} {version.stage}" for version in history.versions)
        return f"{len(self.acknowledged):,} ratings kept; {checked:,} of {len(logged):,} answers repeated; {stages}"


def trainers(server: Server) -> list[psutil.Process]:
    children = psutil.Process(server.process.pid).children()
    return [child for child in children if "--multiprocessing-fork" in child.cmdline()]


def is_alive(process: psutil.Process) -> bool:
    return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)


def wait_until(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "The server has stopped making progress."
        time.sleep(0.02)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--data", default="demo")
    options = parser.parse_args()
    examples = examples_of(options.data, "train")
    for _ in range(options.rounds):
        with TemporaryDirectory(dir=".") as folder:  # Not the system's, which may be in memory and never sync.
            played = Round(examples, Store(Path(folder, "models")), Path(folder, "feedback.jsonl"))
            played.play()
            print(played.check(), flush=True)


if __name__ == "__main__":
    main()
