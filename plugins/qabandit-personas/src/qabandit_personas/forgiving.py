"""A user who is content to find the answer inside the highlight."""

from random import Random

from qabandit.api import Answer, Example, Feedback, Field, Options, Reward, words


class ForgivingOptions(Options):
    extra_words: int = Field(3, ge=0)
    """The most words around a right answer that the user overlooks. Articles and punctuation are free."""


class Forgiving(Reward[ForgivingOptions]):
    def rate(self, answer: Answer, example: Example, rng: Random) -> Feedback:
        clean, shown = example.gold.exact_match(answer.text), words(answer.text)
        forgiven = any(self._holds(shown, words(text)) for text in example.gold.texts)
        return Feedback(clean, max(clean, float(forgiven)))

    def _holds(self, shown: list[str], right: list[str]) -> bool:
        extra = len(shown) - len(right)
        if not right or extra > self.options.extra_words:
            return False
        return any(shown[first : first + len(right)] == right for first in range(extra + 1))
