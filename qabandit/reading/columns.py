"""Which column holds what."""

import re
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from typing import Any

from qabandit.core.errors import UserError
from qabandit.reading.options import Columns
from qabandit.reading.rows import Cells, Unclear

# For each role, its names from the most to the least telling. Two columns on one level are ambiguous.
Names = Mapping[str, tuple[str, ...]]

GRADIO_FLAG = "gradio_flag"
"""A column named `flag` is a rating only in Gradio's layout, whose rows get it under this name too."""

_SHARED: Names = {
    "question": ("question", "question_text query user_question user_query", "questions q"),
    "context": ("context", "passage paragraph context_text passage_text", "document document_text doc", "text content"),
    "start": ("answer_start answer_starts", "start_char char_start start_offset offset_start start_charidx", "start"),
    "end": ("answer_end answer_ends", "end_char char_end end_offset offset_end end_charidx", "end"),
}
LABELLED: Names = {
    **_SHARED,
    "answer": (
        "answers answers_text",
        "gold gold_answer gold_answers correct_answer ground_truth expected_answer reference_answer true_answer",
        "answer",
        "answer_text",
        "annotations",
        "annotation",
        "label text",
    ),
    "id": ("qid", "id", "question_id", "example_id uid uuid"),
    "unanswerable": ("is_impossible", "unanswerable is_unanswerable no_answer"),
    "detected": ("detected_answers",),
}
LOG: Names = {
    **_SHARED,
    "answer": (
        "shown shown_answer answer_shown pred prediction predicted predicted_answer model_answer bot_answer",
        "answer",
        "answer_text",
        "response output",
    ),
    # "score" is left out: it is as often the model's confidence.
    "rating": (
        "rating user_rating",
        "thumbs thumb thumbs_up vote is_correct is_correct_answer correct helpful verdict stars",
        "feedback user_feedback",
        "label reward",
        GRADIO_FLAG,
    ),
    "id": ("interaction_id", "id"),
    "question_id": ("question_id qid",),
    "propensity": ("propensity",),
    "correction": ("correction", "corrected_answer", "user_correction"),
    "alternatives": ("alternatives",),
    # Where `document` is not the passage itself.
    "document": ("document",),
    "time": ("time", "timestamp", "created_at"),
    "model": ("model", "model_name"),
    "user": ("user", "user_id", "username"),
}


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """A column's name without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", name).casefold() or name


class ColumnFinder:
    """Finds the columns of one source. Rows of JSON may each have their own."""

    def __init__(self, names: Names, given: Columns) -> None:
        self.given: dict[str, str] = given.model_dump(exclude_none=True)
        self._levels = {
            role: [{plain(name) for name in level.split()} for level in levels]
            for role, levels in names.items()
            if role not in self.given
        }
        self._levels = {role: [{plain(name)}] for role, name in self.given.items() if name} | self._levels
        self._known = {name for levels in self._levels.values() for level in levels for name in level}
        self._nested = [name for name in self.given.values() if "." in name]
        self._found: dict[tuple[str, ...], dict[str, str]] = {}

    def knows(self, name: str) -> bool:
        return plain(name) in self._known

    def has(self, cells: Iterable[Any], *roles: str) -> bool:
        """Whether these cells, taken as a header, name a column for each of the roles."""
        names = {plain(cell) for cell in cells if isinstance(cell, str) and len(cell) < 200}
        return all(any(names & level for level in self._levels.get(role, ())) for role in roles)

    def has_feedback(self, names: Collection[str]) -> bool:
        """Whether these are the columns of a log: shown answers, with ratings or corrections."""
        return self.has(names, "answer", "rating") or self.has(names, "answer", "correction")

    def find(self, names: tuple[str, ...]) -> dict[str, str]:
        """The column for each role that has one."""
        if names not in self._found:
            found: dict[str, str] = {}
            for role, levels in self._levels.items():
                free = [name for name in names if name not in found.values()]
                matches = next(filter(None, ([name for name in free if plain(name) in level] for level in levels)), [])
                if self.given.get(role) in matches:
                    matches = [self.given[role]]
                if len(matches) > 1:
                    raise Unclear(
                        f"both '{matches[0]}' and '{matches[1]}' could hold the {role}. Choose with `columns.{role}`."
                    )
                if matches:
                    found[role] = matches[0]
            self._found[names] = found
        return self._found[names]

    def pick(self, cells: Cells) -> Cells:
        """A row's values by role."""
        cells = self.with_nested(cells)
        return {role: cells[name] for role, name in self.find(tuple(cells)).items()}

    def with_nested(self, cells: Cells) -> Cells:
        """The row, with a column for each dotted path that the user named, such as feedback.thumb."""
        for name in self._nested:
            value: Any = cells
            for key in name.split("."):
                value = value.get(key) if isinstance(value, dict) else None
            if value is not None:
                cells = {name: value} | cells
        return cells

    @property
    def seen(self) -> set[str]:
        """The roles that any row so far had a column for."""
        return {role for found in self._found.values() for role in found}

    def require(self, source: object, roles: Iterable[str]) -> None:
        """Refuse a source in which no row so far had one of these roles, or a column that the user named."""
        seen = self.seen
        columns = ", ".join(list(dict.fromkeys(name[:40] for names in self._found for name in names))[:30])
        for role, name in self.given.items():
            if name and role not in seen:
                raise UserError(f"{source} has no column '{name}' for `columns.{role}`. Its columns: {columns}.")
        if missing := [role for role in roles if role not in seen]:
            raise UserError(
                f"{source} has no column that is known to hold the {' or the '.join(missing)}. "
                f"Name it with `columns.{missing[0]}`. Its columns: {columns}."
            )
