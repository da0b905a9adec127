"""What a deployed system knows: questions, the answers it showed and what users said of them. Never the labels."""

import hashlib
import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, Self

import regex

PASSAGE_BREAK = "\n\x1e\n"
"""Stands between the passages that a retriever joined into one context. No answer crosses it."""


class Span(NamedTuple):
    """Half-open character offsets into a passage."""

    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Question:
    id: str
    text: str
    context: str

    @property
    def digest(self) -> str:
        """Equal for the same question about the same passage, whatever its id, case, accents, spacing and marks."""
        return self._digest_with(self.context)

    @property
    def digests(self) -> set[str]:
        """Its own, and if its context joins retrieved passages, that of the question about each of them."""
        return {self.digest, *map(self._digest_with, self.context.split(PASSAGE_BREAK))}

    @property
    def wording(self) -> bytes:
        """Equal for the same question, as in `digest`, whatever the passage."""
        return _letters_hash(self.text)

    def _digest_with(self, context: str) -> str:
        return hashlib.sha256(self.wording + _letters_hash(context)).hexdigest()[:20]


@dataclass(frozen=True, slots=True)
class Answer:
    """A highlighted answer. Empty text is "no answer". A real log may give text without a span."""

    text: str
    span: Span | None = None
    elsewhere: tuple[Span, ...] = ()
    """Other spans that are just as right. Only a label has them."""

    def places(self, context: str) -> list[Span]:
        """Where the answer stands: at its spans, or with none, at each of its occurrences."""
        return [self.span, *self.elsewhere] if self.span else occurrences(self.text, context)

    def to_row(self) -> dict[str, Any]:
        start, end = self.span or (None, None)
        row: dict[str, Any] = {"answer": self.text, "start": start, "end": end}
        return row | {"elsewhere": [list(span) for span in self.elsewhere]} if self.elsewhere else row

    @classmethod
    def from_row(cls, row: dict[str, Any]) -> Self:
        span = None if row["start"] is None else Span(row["start"], row["end"])
        return cls(row["answer"], span, tuple(Span(*other) for other in row.get("elsewhere", ())))


NO_ANSWER = Answer("")

# A row has these keys only where they are known.
_CIRCUMSTANCES = ("document", "time", "model", "user")


@dataclass(frozen=True, slots=True)
class Interaction:
    """One question, what its user was shown, and what they said."""

    id: str
    question: Question
    answer: Answer
    rating: float | None
    """Of `answer`, from 0 (wrong) to 1 (right), or None for silence. A correction implies one."""
    log_prob: float | None = None
    """The answering model's confidence."""
    propensity: float | None = None
    """The probability that this answer was shown: 1 under argmax, None when unknown."""
    alternatives: tuple[Answer, ...] = ()
    """The other answers shown. A rating of 0 with no correction rejects them too."""
    correction: Answer | None = None
    """The answer that the user picked or highlighted as the right one. `NO_ANSWER` says that there is none."""
    document: dict[str, Any] | None = None
    """Where a retrieved answer stands: its `source`, `heading` and `page`."""
    time: str | None = None
    """When a server answered, in ISO 8601."""
    model: str | None = None
    """The name of the model that a server answered with."""
    user: str | None = None

    def __post_init__(self) -> None:
        # So `rating is None` means silence everywhere, and a learner that reads only ratings still hears something.
        if self.correction is not None and self.rating is None:
            object.__setattr__(self, "rating", float(self.correction.text == self.answer.text))

    @property
    def is_pick(self) -> bool:
        """The correction reads as one of the answers shown, so it may have cost no more than a click."""
        offered = {answer.text for answer in (self.answer, *self.alternatives)}
        return self.correction is not None and self.correction.text in offered

    def to_row(self) -> dict[str, Any]:
        """A line of `interactions.jsonl`."""
        row = {
            "id": self.id,
            "question_id": self.question.id,
            "question": self.question.text,
            "context": self.question.context,
            **self.answer.to_row(),
            "rating": self.rating,
            "log_prob": self.log_prob,
            "propensity": self.propensity,
        }
        if self.alternatives:
            row["alternatives"] = [answer.to_row() for answer in self.alternatives]
        if self.correction is not None:
            row["correction"] = self.correction.to_row()
        return row | {name: value for name in _CIRCUMSTANCES if (value := getattr(self, name)) is not None}

    @classmethod
    def from_row(cls, row: dict[str, Any]) -> Self:
        """The inverse of `to_row`."""
        return cls(
            row["id"],
            Question(row["question_id"], row["question"], row["context"]),
            Answer.from_row(row),
            row["rating"],
            row["log_prob"],
            row["propensity"],
            tuple(map(Answer.from_row, row.get("alternatives") or ())),
            Answer.from_row(row["correction"]) if row.get("correction") else None,
            *map(row.get, _CIRCUMSTANCES),
        )


def occurrences(text: str, context: str) -> list[Span]:
    """Every place where `text` stands in `context`. Matches inside a longer word count only if there is no other."""
    found = []
    start = context.find(text) if text else -1
    while start >= 0:
        found.append(Span(start, start + len(text)))
        start = context.find(text, start + 1)
    return [span for span in found if not any(cuts_a_word(context, edge) for edge in span)] or found


# In these scripts an answer may end anywhere. Korean has spaces, but joins particles to the word before them.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\u30fc\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_SPACED_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}]]"
_INSIDE_A_WORD = regex.compile(rf"(?V1)(?<={_SPACED_LETTER}){_SPACED_LETTER}")
_NOT_A_LETTER = re.compile(r"[\W_]+")


def cuts_a_word(context: str, position: int) -> bool:
    return _INSIDE_A_WORD.match(context, position) is not None


@lru_cache(maxsize=4096)
def _letters_hash(text: str) -> bytes:
    """Cached, since many questions share one passage."""
    letters = _NOT_A_LETTER.sub("", unicodedata.normalize("NFKD", text).casefold())
    return hashlib.sha256((letters or text).encode(errors="replace")).digest()
