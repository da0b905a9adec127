"""A linear model over hashed word features. A span scores its first word, its last word, its inside and its length."""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from zlib import crc32

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_model, save_model
from torch.nn.functional import pad
from torch.nn.utils.rnn import pad_sequence

from qabandit.core.backbone import Backbone, BackboneOptions
from qabandit.core.encoded import Encoded
from qabandit.core.errors import UserError
from qabandit.core.records import PASSAGE_BREAK, Question
from qabandit.core.spans import SpanDistribution

WEIGHTS_FILE = "lexical.safetensors"
BUCKETS = 2**16
LENGTHS = 12
REACHES = (3, 10)
RANK_PENALTY = 2.0

_TOKEN = re.compile(r"[\u3040-\u9fff]|\w+|\S")
_ASKING = re.compile(r"\b(how (?:many|much|long)|what (?:year|time)|who|when|where|why|how|which|what)\b")
_SHAPES = re.compile(r"(\d{4}$)|(\d)|([A-Z])|(\w)|([.!?\u3002])|(.)")
_COMMON = re.compile(r"(a|an|and|are|as|at|by|did|do|does|for|from|in|is|it|of|on|that|the|to|was|were|with|\W)$")

Integers = NDArray[np.int64]


class LinearModel(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.words = torch.nn.Parameter(torch.zeros(3, BUCKETS))
        self.lengths = torch.nn.Parameter(torch.zeros(LENGTHS))
        self.no_answer = torch.nn.Parameter(torch.zeros(2))


class LexicalBackbone(Backbone[BackboneOptions]):
    module: LinearModel
    learning_rate = 0.007
    chunk_tokens = 16384

    def __init__(self, options: BackboneOptions) -> None:
        super().__init__(options)
        self.module = LinearModel()
        if options.model is not None:
            weights = Path(options.model) / WEIGHTS_FILE
            if not weights.is_file():
                raise UserError(f"'{options.model}' is not a lexical model: it has no {WEIGHTS_FILE}.")
            load_model(self.module, weights)

    def encode(self, questions: Sequence[Question]) -> list[Encoded]:
        return [_encode(question) for question in questions]

    def score(self, chunk: Sequence[Encoded]) -> SpanDistribution:
        features, priors, unmatched = zip(*(item.inputs for item in chunk), strict=True)
        table = pad_sequence(list(features), batch_first=True)
        weights = self.module.words.index_select(1, table.flatten()).view(3, *table.shape).sum(3)
        start, end, inside = weights + pad_sequence(list(priors), batch_first=True).permute(2, 0, 1)
        width = min(self.max_answer_tokens, start.shape[1])
        extra = torch.arange(width)

        def following(values: torch.Tensor) -> torch.Tensor:
            return pad(values, (0, width - 1)).unfold(1, width, 1)

        length = self.module.lengths[extra.clamp(max=LENGTHS - 1)] - 0.3 * extra
        scores = start[:, :, None] + following(end) + following(inside).cumsum(2) / (extra + 1) + length
        bias, slope = 10 * self.module.no_answer  # Scaled to move as fast as a span's sum of many weights.
        no_answer = bias + (6 + slope) * torch.tensor(unmatched) if self.abstain else None
        return SpanDistribution.from_scores(chunk, scores, no_answer)

    def save(self, folder: Path) -> None:
        save_model(self.module, str(folder / WEIGHTS_FILE))


def _encode(question: Question) -> Encoded:
    starts, ends, stems, shapes, common = _read(question.context)
    _, _, question_stems, _, question_common = _read(question.text)
    keywords = question_stems[~question_common]
    asking = _ASKING.search(question.text.lower())
    kind = _hash(asking[0] if asking else "")

    matched = np.isin(stems, keywords)
    before = np.concatenate([[0], matched.cumsum()])
    places = np.arange(len(stems))
    left = [before[places] - before[np.maximum(places - reach, 0)] for reach in REACHES]
    right = [before[np.minimum(places + reach + 1, len(stems))] - before[places + 1] for reach in REACHES]
    sentence = np.roll(shapes == 5, 1).cumsum()
    in_sentence = np.bincount(sentence, matched)[sentence].astype(np.int64)
    behind_best = np.minimum(in_sentence.max() - in_sentence, 4)
    rank = np.searchsorted(
        [found.end() for found in re.finditer(PASSAGE_BREAK, question.context)], starts or [0], "right"
    )

    neighbours = [np.roll(values, shift) for values in (stems, shapes, matched) for shift in (1, -1)]
    columns = np.stack([stems, shapes, matched, common, behind_best + 5 * rank, *neighbours, *left, *right], axis=1)
    columns = columns * 1_000_003 + np.arange(columns.shape[1]) * 7_919
    features = np.concatenate([columns, columns * 31 + kind], axis=1) % 1_000_000_007 % BUCKETS

    # Before any training, it prefers a whole run of new words, best a name or a number, near the question's own.
    stale = matched | common
    nearness = 0.3 * np.minimum(left[0] + right[0], 3) - 0.3 * behind_best - RANK_PENALTY * np.log2(1 + rank)
    priors = [nearness + np.roll(stale, 1) - stale, 1.0 * np.roll(stale, -1) - stale, (shapes <= 3) - 2.0 * stale]
    unmatched = 0.3 ** int(np.isin(keywords, stems).sum())
    inputs = torch.from_numpy(features), torch.from_numpy(np.stack(priors, axis=1)).float(), unmatched
    return Encoded(question, starts, ends, len(stems), inputs)


@lru_cache(maxsize=1024)
def _read(text: str) -> tuple[list[int], list[int], Integers, Integers, NDArray[np.bool_]]:
    """Each token's offsets, hashed stem and shape, and whether it is too common to be a keyword."""
    tokens = list(_TOKEN.finditer(text))
    rows = np.array([_describe(token[0]) for token in tokens] or [_describe(".")], dtype=np.int64)
    return [t.start() for t in tokens], [t.end() for t in tokens], rows[:, 0], rows[:, 1], rows[:, 2] > 0


@lru_cache(maxsize=65536)
def _describe(token: str) -> tuple[int, int, bool]:
    shape = _SHAPES.match(token)
    return _hash(token.lower()[:5]), (shape and shape.lastindex) or 0, _COMMON.match(token.lower()) is not None


def _hash(text: str) -> int:
    return crc32(text.encode(errors="replace"))
