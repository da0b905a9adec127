"""Every random draw comes from (seed, purpose, position), so nothing random has to be carried through a resume."""

from collections.abc import Iterable
from random import Random


def generator(seed: int, purpose: str, position: int = 0) -> Random:
    return Random(f"{seed}/{purpose}/{position}")


def shuffled[T](items: Iterable[T], rng: Random) -> list[T]:
    order = list(items)
    rng.shuffle(order)
    return order
