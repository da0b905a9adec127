"""SQuAD's exact match and token F1, with Chinese and Japanese split by character."""

import re
import string
from collections import Counter
from collections.abc import Callable, Sequence

_ARTICLES = re.compile(r"\b(a|an|the)\b")
_UNSPACED = re.compile("([\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U000323af])")
_FULL_WIDTH_PUNCTUATION = (
    "\u3001\u3002\u3008\u3009\u300a\u300b\u300c\u300d\u300e\u300f\u3010\u3011\u30fb"
    "\uff01\uff08\uff09\uff0c\uff0e\uff1a\uff1b\uff1f"
)
_DROP_PUNCTUATION = str.maketrans("", "", string.punctuation + _FULL_WIDTH_PUNCTUATION)


def words(text: str) -> list[str]:
    """The text in lower case, without punctuation and English articles, as the tokens that scores compare."""
    bare = _ARTICLES.sub(" ", text.lower().translate(_DROP_PUNCTUATION))
    return _UNSPACED.sub(r" \1 ", bare).split()


def plain_words(text: str) -> list[str]:
    """`words`, unless that drops everything: to a person, "A" is not "the", and neither is "."."""
    return words(text) or text.lower().translate(_DROP_PUNCTUATION).split() or text.split()


def exact_match(answer: str, accepted: Sequence[str], split: Callable[[str], list[str]] = words) -> float:
    """1 if the answer equals an accepted one after normalising. With none accepted, only "" is right."""
    if not accepted or not answer:
        return float(not accepted and not answer)
    shown = split(answer)
    return float(any(shown == split(text) for text in accepted))


def f1(answer: str, accepted: Sequence[str], split: Callable[[str], list[str]] = words) -> float:
    """The best token overlap with an accepted answer, from 0 to 1. With none accepted, only "" is right."""
    if not accepted or not answer:
        return exact_match(answer, accepted)
    shown = Counter(split(answer))
    return max(_overlap(shown, Counter(split(text))) for text in accepted)


def _overlap(shown: Counter[str], accepted: Counter[str]) -> float:
    size = shown.total() + accepted.total()
    return 2 * (shown & accepted).total() / size if size else 1.0
