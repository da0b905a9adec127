"""Cut a question and its passage into the windows that an encoder reads."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, islice, pairwise
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from qabandit.core.encoded import Encoded
from qabandit.core.errors import UserError
from qabandit.core.records import PASSAGE_BREAK, Question

Integers = NDArray[np.int64]

CACHED_PASSAGES = 2048


class Vocabulary(NamedTuple):
    tokenizer: Tokenizer
    typed: bool
    """Whether the model is told which tokens are the question's."""
    longest: int | None
    """The most tokens that the model reads, if its tokenizer says."""

    @property
    def trained_length(self) -> int | None:
        """A tokenizer that was saved after fine-tuning on questions holds the length that passages were cut to."""
        cut = self.tokenizer.truncation
        return cut["max_length"] if cut and cut["strategy"] == "only_second" else self.longest


class Window(NamedTuple):
    ids: Integers
    types: Integers


@dataclass(frozen=True, slots=True)
class Windows:
    """A question's windows, and where to read its logits once they are laid end to end."""

    windows: list[Window]
    start_at: Integers
    end_at: Integers
    no_answer_at: Integers


class Passage(NamedTuple):
    """A tokenised passage. Tokens that share a character are one unit, and white space is in none."""

    ids: Integers
    starts: Any
    ends: Any
    first_token: Integers
    last_token: Integers


class Windower:
    def __init__(self, vocabulary: Vocabulary, window: int, overlap: int, max_question_tokens: int) -> None:
        self.tokenizer = vocabulary.tokenizer
        self.tokenizer.no_truncation()
        self.tokenizer.no_padding()
        self.tokenizer.encode_special_tokens = True  # A "[SEP]" in a passage is text.
        self.window, self.overlap = window, overlap
        self.max_question_tokens = min(max_question_tokens, window // 2)
        self.passages: dict[str, Passage] = {}

        # Learn from one pair where this tokenizer puts its special tokens.
        pair = self.tokenizer.encode("a", "b")
        question, passage = ([at for at, part in enumerate(pair.sequence_ids) if part == side] for side in (0, 1))
        cuts = [question[0], question[-1] + 1, passage[0], passage[-1] + 1]
        self.before, _, self.between, _, self.after = np.split(np.array(pair.ids), cuts)
        types = np.array(pair.type_ids) * vocabulary.typed
        self.part_types = [int(part[0]) if len(part) else 0 for part in np.split(types, cuts)]
        self.specials = len(self.before) + len(self.between) + len(self.after)
        if window - self.specials - self.max_question_tokens <= overlap:
            raise UserError(
                f"A window of {window} tokens cannot advance with an overlap of {overlap} and questions of up to "
                f"{self.max_question_tokens}. Lower backbone.overlap or raise backbone.window."
            )

    def encode(self, questions: Sequence[Question]) -> list[Encoded]:
        """Each retrieved passage gets windows of its own, and so is read exactly as it would be alone."""
        parts = [[replace(whole, context=part) for part in whole.context.split(PASSAGE_BREAK)] for whole in questions]
        encoded = iter(self._encode([part for own in parts for part in own]))
        return [_joined(whole, list(islice(encoded, len(own)))) for whole, own in zip(questions, parts, strict=True)]

    def _encode(self, questions: Sequence[Question]) -> list[Encoded]:
        if len(self.passages) > CACHED_PASSAGES:
            self.passages = {}
        passages = self.passages
        new = list(dict.fromkeys(question.context for question in questions if question.context not in passages))
        texts = new + [question.text.strip() for question in questions]
        # A lone surrogate becomes one "?", so offsets hold.
        texts = [text.encode(errors="replace").decode() for text in texts]
        encodings = self.tokenizer.encode_batch(texts, add_special_tokens=False)
        for context, text, encoding in zip(new, texts, encodings, strict=False):
            passages[context] = _units(text, encoding.ids, encoding.offsets)
        return [
            self._cut(question, encoding.ids[: self.max_question_tokens], passages[question.context])
            for question, encoding in zip(questions, encodings[len(new) :], strict=True)
        ]

    def _cut(self, question: Question, question_ids: list[int], passage: Passage) -> Encoded:
        room = self.window - self.specials - len(question_ids)
        length = len(passage.ids)
        firsts = range(0, max(length - self.overlap, 1), room - self.overlap)
        windows = []
        for first in firsts:
            parts = (self.before, question_ids, self.between, passage.ids[first : first + room], self.after)
            ids = np.concatenate(parts, dtype=np.int64, casting="unsafe")
            windows.append(Window(ids, np.repeat(self.part_types, [len(part) for part in parts])))

        # A token is read in the window where it has the most context, so ownership changes mid-overlap.
        borders = [0, *(first + (self.overlap + 1) // 2 for first in firsts[1:]), length]
        origins = np.arange(len(windows)) * self.window
        lead = len(self.before) + len(question_ids) + len(self.between)
        at = np.arange(length) + np.repeat(origins + lead - firsts, [b - a for a, b in pairwise(borders)])
        inputs = Windows(windows, at[passage.first_token], at[passage.last_token], origins)
        return Encoded(question, passage.starts, passage.ends, sum(len(window.ids) for window in windows), inputs)


def _joined(question: Question, parts: list[Encoded]) -> Encoded:
    if len(parts) == 1:
        return parts[0]
    characters = list(accumulate((len(part.question.context) + len(PASSAGE_BREAK) for part in parts), initial=0))
    tokens = list(accumulate((part.cost for part in parts), initial=0))

    def moved(path: str, origins: list[int]) -> Any:
        return np.concatenate([attrgetter(path)(part) + origin for part, origin in zip(parts, origins, strict=False)])

    places = (moved(f"inputs.{name}", tokens) for name in ("start_at", "end_at", "no_answer_at"))
    inputs = Windows([window for part in parts for window in part.inputs.windows], *places)
    return Encoded(question, moved("starts", characters), moved("ends", characters), tokens[-1], inputs)


def _units(text: str, ids: list[int], offsets: list[tuple[int, int]]) -> Passage:
    """Make each character range one action: trim white space from tokens and join those that overlap."""
    visible = np.flatnonzero(~np.strings.isspace(np.frombuffer(text.encode("utf-32-le"), dtype="<U1")))
    low, high = np.searchsorted(visible, np.array(offsets, dtype=np.int64).reshape(-1, 2)).T
    tokens = np.flatnonzero(high > low)
    starts, ends = visible[low[tokens]], np.maximum.accumulate(visible[high[tokens] - 1] + 1)
    opens = np.ones(len(tokens), dtype=bool)
    opens[1:] = starts[1:] >= ends[:-1]
    closes = np.roll(opens, -1)
    return Passage(np.array(ids, dtype=np.int64), starts[opens], ends[closes], tokens[opens], tokens[closes])
