"""Run a backbone over many questions: in chunks sized by a token budget, several chunks at a time."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, groupby
from math import ceil
from typing import Any

import torch

from qabandit.core.backbone import Backbone
from qabandit.core.encoded import Encoded
from qabandit.core.records import Question
from qabandit.core.spans import SpanDistribution

# Questions tokenised at once when only answering.
ANSWERING_BATCH = 512
# The share of a wave's time that its lanes should be busy for.
BALANCED = 0.95


@dataclass(frozen=True)
class Chunk:
    members: Sequence[int]
    """Which of the questions each row is."""
    spans: SpanDistribution


def waves(backbone: Backbone[Any], questions: Sequence[Question], gradients: bool) -> Iterator[list[Chunk]]:
    """Score the questions in order. A wave is a run of them, shared evenly among the backbone's lanes."""
    encoded = backbone.encode(questions)

    def score(members: Sequence[int]) -> Chunk:
        with torch.enable_grad() if gradients else torch.inference_mode():
            return Chunk(members, backbone.score([encoded[member] for member in members]))

    costs, first = [item.cost for item in encoded], 0
    while first < len(costs):
        shares = _next_wave(costs, first, backbone.lanes, backbone.chunk_tokens)
        yield in_lanes(backbone, score, shares)
        first += sum(map(len, shares))


def read_each[T](
    backbone: Backbone[Any], questions: Sequence[Question], read: Callable[[Chunk], Sequence[T]]
) -> Iterator[T]:
    """Score without gradients, and yield what `read` makes of each row, in the order of the questions."""

    def work(job: tuple[range, list[Encoded]]) -> Sequence[T]:
        with torch.inference_mode():
            return read(Chunk(job[0], backbone.score(job[1])))

    for first in range(0, len(questions), ANSWERING_BATCH):
        encoded = backbone.encode(questions[first : first + ANSWERING_BATCH])
        runs = _even_runs([item.cost for item in encoded], backbone.lanes, backbone.chunk_tokens)
        jobs = [(range(first + run.start, first + run.stop), encoded[run.start : run.stop]) for run in runs]
        for rows in in_lanes(backbone, work, jobs):
            yield from rows


def in_lanes[T, U](backbone: Backbone[Any], work: Callable[[T], U], jobs: Sequence[T]) -> list[U]:
    """Do the jobs side by side, where torch releases the interpreter lock. A lone job gets every core."""
    if backbone.lanes == 1 or len(jobs) == 1:
        return [work(job) for job in jobs]
    return list(_pool(backbone.lanes, max(torch.get_num_threads() // backbone.lanes, 1)).map(work, jobs))


@cache
def _pool(lanes: int, threads: int) -> ThreadPoolExecutor:
    def limit_threads() -> None:
        torch.get_num_threads()  # Torch sets up a thread on first use, which would undo the next line.
        torch.set_num_threads(threads)

    return ThreadPoolExecutor(lanes, initializer=limit_threads)


def _next_wave(costs: Sequence[int], first: int, lanes: int, budget: int) -> list[list[int]]:
    """Each lane's share of the longest run from `first` that fits the budget and keeps all lanes busy."""
    fewest = min(lanes, len(costs) - first)
    most = max(sum(total <= lanes * budget for total in accumulate(costs[first:])), fewest)
    options = []
    for count in range(most, fewest - 1, -1):
        shares, busy = _deal(costs, range(first, first + count), lanes)
        if busy >= BALANCED or first + count == len(costs):
            return shares
        options.append((busy, shares))
    return max(options)[1]


def _deal(costs: Sequence[int], run: range, lanes: int) -> tuple[list[list[int]], float]:
    """The costliest question first, each to the lane with the least work. Also returns how busy the lanes are."""
    shares: list[list[int]] = [[] for _ in range(lanes)]
    loads = [0] * lanes
    for member in sorted(run, key=lambda member: -costs[member]):
        lightest = loads.index(min(loads))
        shares[lightest].append(member)
        loads[lightest] += costs[member]
    return [sorted(share) for share in shares if share], sum(loads) / max(lanes * max(loads), 1)


def _even_runs(costs: Sequence[int], lanes: int, budget: int) -> Iterator[range]:
    """Consecutive runs of about equal cost near the budget, as many for one lane as for another."""
    total = sum(costs) + 1
    count = lanes * ceil(total / budget / lanes)
    middles = [(end - cost / 2) * count // total for end, cost in zip(accumulate(costs), costs, strict=True)]
    for _, group in groupby(range(len(costs)), key=middles.__getitem__):
        members = list(group)
        yield range(members[0], members[-1] + 1)
