"""What a cell says about an answer, from 0 (wrong) to 1 (right)."""

import re
from collections.abc import Mapping
from typing import Any

from qabandit.reading import values
from qabandit.reading.rows import Unclear

_MEANINGS = {
    1.0: "true t yes y up thumbs_up thumb_up upvote correct right good positive like liked helpful + 👍 ✅ ✓ ✔",
    0.5: "partially_correct partly_correct partially_right partly_right partial partially partly",
    0.0: "false f no n down thumbs_down thumb_down downvote wrong incorrect bad negative dislike disliked "
    "unhelpful not_helpful not_correct 👎 ❌ ✗ ✘",
}
_DECORATION = re.compile("[\\s_:\ufe0f\U0001f3fb-\U0001f3ff]|(?<=[a-z])-(?=[a-z])")
_EXAMPLE = "Say what each value means with `ratings`, as in ratings='{1: 0, 2: 0, 3: 0.5, 4: 1, 5: 1}'."


def _key(value: Any) -> str | float:
    """One key for 1, "1" and "+1.0", and one for "Thumbs-Up" and "thumbs up"."""
    spelled = _DECORATION.sub("", values.text(value).casefold())
    try:
        number = values.number(spelled, "rating")
    except Unclear:
        return spelled
    return spelled if number is None else number


_WORDS = {_key(word): rating for rating, words in _MEANINGS.items() for word in words.split()}


class RatingScale:
    """Reads the ratings of one file, whose numbers must all be on one scale."""

    def __init__(self, given: Mapping[str, float | None]) -> None:
        self._given = {_key(value): rating for value, rating in given.items()}
        # On a scale of the user's own, such as stars, a 1 that was left out must not be taken for "right".
        self._own_numbers = any(isinstance(key, float) for key in self._given)
        self._numbers: set[float] = set()
        self._read: dict[str, float | None] = {}

    def read(self, value: Any) -> float | None:
        spelled = values.text(value)
        if spelled not in self._read:
            self._read[spelled] = self._meaning(spelled)
        return self._read[spelled]

    def _meaning(self, spelled: str) -> float | None:
        key = _key(spelled)
        if key in self._given:
            return self._given[key]
        if key in ("+", "-") and "-" not in self._given and {"+", "-"} <= {key, *self._read}:
            raise Unclear("beside '+', the rating '-' could mean wrong or unrated. Say which with `ratings`.")
        if key in values.MISSING:
            return None
        if key in _WORDS:
            return _WORDS[key]
        if isinstance(key, str) or self._own_numbers or not (0 <= key <= 1 or key == -1):
            raise Unclear(f"the rating {spelled!r:.40} is not understood. {_EXAMPLE}")
        if key < 1:
            self._numbers.add(key)
        if -1 in self._numbers and len(self._numbers) > 1:
            raise Unclear(
                f"the ratings include both -1 and {max(self._numbers):g}, which could then mean wrong, neutral or "
                "unrated. Say which with `ratings`, as in ratings='{-1: 0, 0: null, 1: 1}'."
            )
        return max(key, 0.0)
