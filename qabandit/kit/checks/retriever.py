"""The contract of a retriever."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from qabandit.core.retriever import Retriever
from qabandit.kit.checks.expectations import HASH_ADVICE, Checks, expect
from qabandit.kit.checks.processes import with_block_in_new_process
from qabandit.kit.checks.samples import sample_examples
from qabandit.registry.blocks import Block

SAMPLES = 60
COUNT = 3


def _passages() -> list[str]:
    return list(dict.fromkeys([*(example.question.context for example in sample_examples(SAMPLES)), "..."]))


def _questions() -> list[str]:
    return [*(example.question.text for example in sample_examples(SAMPLES)), "?", "zzyzx"]


def _indexed(block: Block, passages: list[str]) -> Retriever[Any]:
    retriever: Retriever[Any] = block.build()
    retriever.index(passages)
    return retriever


def _results(retriever: Retriever[Any]) -> list[list[int]]:
    return [retriever.search(question, COUNT) for question in _questions()]


def _fresh_results(block: Block) -> list[list[int]]:
    return _results(_indexed(block, _passages()))


def _gives_positions(block: Block) -> None:
    for passages in (_passages(), _passages()[:1]):
        for question, found in zip(_questions(), _results(_indexed(block, passages)), strict=True):
            valid = isinstance(found, list) and all(type(at) is int and 0 <= at < len(passages) for at in found)
            expect(
                valid and len(set(found)) == len(found) <= COUNT,
                f"For {question!r} it gave {found!r}, not a list of up to {COUNT} different positions "
                f"among {len(passages)} passages.",
            )


def _finds_passages(block: Block) -> None:
    passages = _passages()
    retriever = _indexed(block, passages)
    first = sum(retriever.search(passage, COUNT)[:1] == [at] for at, passage in enumerate(passages))
    expect(2 * first > len(passages), f"Given a passage's own text, it puts only {first} of {len(passages)} first.")


def _repeats(block: Block) -> None:
    elsewhere = with_block_in_new_process(_fresh_results, block)
    expect(_fresh_results(block) == elsewhere, f"A new process finds other passages. {HASH_ADVICE}")


def _saves(block: Block) -> None:
    saved, restored = _indexed(block, _passages()), block.build()
    with TemporaryDirectory() as folder:
        saved.save(Path(folder))
        restored.restore(Path(folder), _passages())
        expect(_results(saved) == _results(restored), "The restored index finds other passages.")


CHECKS: Checks = {
    "valid positions": _gives_positions,
    "finds a passage": _finds_passages,
    "same seed, same result": _repeats,
    "saves and opens": _saves,
}
