"""What the serving benchmarks share: the real command on a loopback port, and simulated users of its API."""

import json
import re
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from random import Random
from time import perf_counter
from typing import Any, NamedTuple

from qabandit.core.dataset import Part
from qabandit.core.gold import Example
from qabandit.core.records import Answer
from qabandit.datasets.domains import domain_block
from qabandit.recipe.errors import validated_block
from qabandit.registry.discovery import installed


class Server(NamedTuple):
    process: subprocess.Popen[str]
    address: str


@contextmanager
def serving(*flags: str | Path) -> Iterator[Server]:
    command = [sys.executable, "-m", "qabandit", "serve", "--port", "0", *map(str, flags)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = process.stdout and re.search(r"http://(\S+)", process.stdout.readline())
            assert address, "The server did not start."
            yield Server(process, address[1])
        finally:
            process.terminate()


class Client:
    """One connection, whose ratings are those of the `realistic` user."""

    def __init__(self, address: str, **user: float) -> None:
        self.connection = HTTPConnection(address)
        self.user = validated_block("reward", {"use": "realistic", **user}).build()

    def call(self, route: str, **body: Any) -> Any:
        """A GET if there is no body."""
        method, content = ("POST", json.dumps(body).encode()) if body else ("GET", None)
        self.connection.request(method, f"/api/{route}", content, {"Content-Type": "application/json"})
        with closing(self.connection.getresponse()) as reply:
            if reply.status != 200:
                raise HTTPException(f"{reply.status}: {reply.read().decode()}")
            return json.load(reply)

    def ask(self, example: Example, user: str | None = None) -> Any:
        return self.call("answer", question=example.question.text, context=example.question.context, user=user)

    def rate(self, reply: dict[str, Any], example: Example, rng: Random) -> float | None:
        """The rating, once the server has acknowledged it. None if the user said nothing."""
        rating: float | None = self.user.rate(Answer.from_row(reply), example, rng).observed
        if rating is not None:
            self.call("rate", id=reply["id"], rating=rating)
        return rating


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    """The milliseconds that it took, and its result."""
    started = perf_counter()
    result = work(*arguments)
    return 1000 * (perf_counter() - started), result


def examples_of(data: str, part: Part) -> Sequence[Example]:
    examples: Sequence[Example] = (
        validated_block("dataset", domain_block(data, installed())).build().load(part).examples
    )
    return examples
