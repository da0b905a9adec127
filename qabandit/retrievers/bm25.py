"""BM25 over words and their beginnings, and over pairs of characters in scripts without spaces."""

import logging
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from itertools import count as numbers
from pathlib import Path

import bm25s
import numpy as np
import regex

from qabandit.core.records import UNSPACED
from qabandit.core.retriever import Retriever, RetrieverOptions

K1, B = 1.2, 0.75
STEM_LETTERS = 5

_UNSPACED_RUN = regex.compile(rf"[{UNSPACED}]+")
_WORD = regex.compile(rf"(?V1)[{UNSPACED}]+|[[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}]]+")
_ACCENT = regex.compile(r"[\u0300-\u036f]")

logging.getLogger("bm25s").setLevel(logging.NOTSET)  # It sets itself to DEBUG, which would clutter a program's log.


class Bm25(Retriever[RetrieverOptions]):
    def index(self, passages: Sequence[str]) -> None:
        vocabulary: defaultdict[str, int] = defaultdict(numbers().__next__)

        @lru_cache(maxsize=2**18)
        def ids_of(word: str) -> list[int]:
            return [vocabulary[term] for term in terms(word)]

        ids = [list(chain.from_iterable(map(ids_of, passage.split()))) or [vocabulary[""]] for passage in passages]
        self.scorer = bm25s.BM25(k1=K1, b=B, csc_backend="scipy")
        self.scorer.index((ids, dict(vocabulary)), create_empty_token=False, show_progress=False)

    def search(self, question: str, count: int) -> list[int]:
        scores = self.scorer.get_scores_from_ids(self.scorer.get_tokens_ids(list(dict.fromkeys(terms(question)))))
        last = min(count, len(scores))
        good = np.flatnonzero((scores > 0) & (scores >= np.partition(scores, -last)[-last]))
        # Ties go to the earlier passage, so that the result is the same on every machine.
        best: list[int] = good[np.argsort(-scores[good], kind="stable")[:count]].tolist()
        return best

    def save(self, folder: Path) -> None:
        self.scorer.save(folder, show_progress=False)

    def restore(self, folder: Path, passages: Sequence[str]) -> None:
        self.scorer = bm25s.BM25.load(folder, show_progress=False)


def terms(text: str) -> list[str]:
    """What a text is matched by."""
    return [term for word in _WORD.findall(text) for term in _terms_of(word)]


def _terms_of(word: str) -> tuple[str, ...]:
    word = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", word))).casefold()
    if _UNSPACED_RUN.match(word):
        return (*word, *(word[at : at + 2] for at in range(len(word) - 1)))
    # A word's beginning stands in for its stem in any language: "refunds" finds "refunded".
    stem = word.removesuffix("s")[:STEM_LETTERS]
    return (word, f"{stem}*") if word.isalpha() and len(word) > 2 else (word,)
