"""Whether users have begun to ask other kinds of question, told from the words of the questions alone."""

from collections import Counter
from collections.abc import Sequence
from math import log

from qabandit.core.records import Interaction
from qabandit.core.scoring import plain_words

# Chance takes one word's G statistic this high about once in four billion tries.
SURPRISING = 40


def has_drifted(earlier: Sequence[Interaction], latest: Sequence[Interaction]) -> bool:
    """Whether some word is in a very different share of the latest questions."""
    before, now = (
        Counter(word for item in items for word in set(plain_words(item.question.text))) for items in (earlier, latest)
    )
    return any(
        _g_statistic((before[word], len(earlier)), (now[word], len(latest))) > SURPRISING for word in before | now
    )


def _g_statistic(*samples: tuple[int, int]) -> float:
    """Against one rate for all the samples, each of which is its hits and its size."""
    pooled = map(sum, zip(*samples, strict=True))
    return 2 * (sum(_log_likelihood(*sample) for sample in samples) - _log_likelihood(*pooled))


def _log_likelihood(hits: int, size: int) -> float:
    return sum(count * log(count / size) for count in (hits, size - hits) if count)
