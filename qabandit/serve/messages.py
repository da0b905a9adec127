"""What clients send to the API."""

from typing import Self

from pydantic import BaseModel, Field, StrictInt, model_validator

from qabandit.core.errors import UserError
from qabandit.core.records import NO_ANSWER, PASSAGE_BREAK, Answer, Interaction, Span
from qabandit.serve.entries import Row


class Asked(BaseModel, extra="forbid"):
    question: str = Field(min_length=1)
    context: str | None = Field(None, min_length=1, description="The passage. A server with --docs needs none.")
    user: str | None = Field(None, min_length=1, max_length=200, coerce_numbers_to_str=True)


class Offsets(BaseModel):
    """A span of the answer's `context`. Both are null for "no answer"."""

    start: StrictInt | None
    end: StrictInt | None

    def answer_in(self, context: str) -> Answer:
        """The span, less the white space that a selection often takes in."""
        if self.start is None and self.end is None:
            return NO_ANSWER
        if self.start is None or self.end is None or not 0 <= self.start < self.end <= len(context):
            raise UserError(f"A span needs 0 <= start < end <= {len(context)}, or null for both.")
        selected = context[self.start : self.end]
        text = selected.strip()
        if not text or PASSAGE_BREAK in text:
            raise UserError("A span must be some text of one passage.")
        start = self.start + selected.index(text)
        return Answer(text, Span(start, start + len(text)))


class Rating(BaseModel, extra="forbid"):
    """All that a user says of one answer. It replaces what they said before."""

    id: str = Field(min_length=1)
    rating: float | None = Field(None, ge=0, le=1)
    correction: Offsets | None = None
    alternatives: list[Offsets] = Field([], max_length=20, description="The other answers that the user saw.")

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if "rating" not in self.model_fields_set and self.correction is None:
            raise ValueError("give a `rating`, a `correction` or both")
        return self

    def applied_to(self, row: Row) -> Row:
        shown = Interaction.from_row({"log_prob": None, "propensity": None} | row)
        context = shown.question.context
        said = Interaction(
            shown.id,
            shown.question,
            shown.answer,
            self.rating,
            alternatives=tuple(offsets.answer_in(context) for offsets in self.alternatives),
            correction=self.correction.answer_in(context) if self.correction else None,
        ).to_row()
        feedback = ("rating", "alternatives", "correction")
        kept = {key: value for key, value in row.items() if key in said or key not in feedback}
        return kept | {key: said[key] for key in feedback if key in said}
