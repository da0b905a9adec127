"""A question with its passage cut into tokens, and where an answer may start and end among them."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from qabandit.core.records import PASSAGE_BREAK, Question, Span, cuts_a_word


@dataclass(frozen=True)
class Encoded:
    """A question as a backbone has prepared it."""

    question: Question
    starts: Sequence[int]
    """The character at which each of the passage's tokens starts. Tokens are in order and do not overlap."""
    ends: Sequence[int]
    cost: int
    """The tokens that scoring it puts through the model."""
    inputs: Any = None
    """Whatever else the backbone wants back in `score`."""

    @cached_property
    def inside_words(self) -> frozenset[int]:
        """The tokens that continue a word. No answer starts at one, or ends just before one."""
        context = self.question.context
        later = enumerate(map(int, self.starts[1:]), 1)
        return frozenset(token for token, at in later if context[at - 1] != " " and cuts_a_word(context, at))

    @cached_property
    def later_passages(self) -> list[int]:
        """In a context of several retrieved passages, the first token of each but the first."""
        return [bisect_left(self.starts, found.end()) for found in re.finditer(PASSAGE_BREAK, self.question.context)]

    def cover(self, span: Span) -> range:
        """The tokens that a span touches. It snaps outward, to whole words."""
        first, stop = bisect_right(self.ends, span.start), bisect_left(self.starts, span.end)
        if first < stop:
            while first in self.inside_words:
                first -= 1
            while stop in self.inside_words:
                stop += 1
        return range(first, stop)
