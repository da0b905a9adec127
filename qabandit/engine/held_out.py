"""Judging a model without labelled data: by the ratings in a log that it has not trained on."""

from collections.abc import Callable, Sequence, Set
from dataclasses import replace
from typing import Any

from qabandit.core.backbone import Backbone
from qabandit.core.records import Answer, Interaction, Span
from qabandit.engine.evaluation import Measurement, best_answers
from qabandit.engine.scorer import read_each
from qabandit.estimate.difference import Difference, difference
from qabandit.estimate.evidence import Evidence
from qabandit.estimate.value import bounds, silence_note
from qabandit.judging.verdict import Comparison


def weigh_model(backbone: Backbone[Any], rated: Sequence[Interaction], advance: Callable[[int], None]) -> Evidence:
    """Set the model's answers against the logged ones."""
    answers = []
    for answer in read_each(backbone, [logged.question for logged in rated], best_answers):
        answers.append(answer)
        advance(len(answers))
    return Evidence.weigh(rated, answers)


class HeldOutJudge:
    def __init__(self, held_out: Sequence[Interaction], taught: Set[str]) -> None:
        """`taught` has the digests of the questions that the starting model has trained on."""
        rated = [logged for logged in held_out if logged.rating is not None]
        unseen = [logged for logged in rated if logged.question.digest not in taught]
        self.rated = unseen or rated
        self.silent, self.seen, self.all_seen = len(held_out) - len(rated), len(rated) - len(unseen), not unseen

    def __len__(self) -> int:
        return len(self.rated)

    def measure(self, backbone: Backbone[Any], advance: Callable[[int], None]) -> Measurement:
        evidence = weigh_model(backbone, self.rated, advance)
        known = bounds(evidence)
        shares = {"rating_at_least": known.low, "rating_at_most": known.high, "coverage": evidence.covered.mean()}
        return {
            "scores": {name: 100 * float(share) for name, share in shares.items()} | {"questions": len(self)},
            "rows": [{"answer": answer.text, "span": list(answer.span or ())} for answer in evidence.answers],
        }

    def compare(self, initial: Measurement, final: Measurement) -> Comparison:
        found = self._difference(initial, final)
        low, high = found.interval.low, found.interval.high
        return Comparison(metric="Rating", difference=100 * found.value, low=100 * low, high=100 * high)

    def notes(self, initial: Measurement, final: Measurement) -> list[str]:
        """What the verdict rests on, and if it is "cannot tell", why and what would help."""
        found = self._difference(initial, final)
        notes = [
            f"With no labelled data, the verdict rests on {len(self):,} held-out ratings. "
            f"The two models answer {found.changed:,} of those questions differently."
        ]
        if self.all_seen:
            return [
                *notes,
                "The starting model has trained on every held-out question, so their ratings cannot judge it. "
                "Give labelled questions with --eval, or a log that it has not seen.",
            ]
        if self.seen:
            notes.append(f"Left out: {self.seen:,} held-out ratings of questions that the starting model trained on.")
        if self.silent:
            notes.append(silence_note(self.silent))
        if found.changed and found.reason:
            notes.append(f"Only bounds are possible, and the change shown is the least they allow. {found.reason}")
        if found.interval.low <= 0 <= found.interval.high:
            notes.append(_way_to_a_verdict(found))
        return notes

    def _difference(self, initial: Measurement, final: Measurement) -> Difference:
        return difference(self._evidence(initial), self._evidence(final))

    def _evidence(self, measured: Measurement) -> Evidence:
        answers = [Answer(row["answer"], Span(*row["span"]) if row["span"] else None) for row in measured["rows"]]
        evidence = Evidence.weigh(self.rated, answers)
        return replace(evidence, weights=0 * evidence.weights) if self.all_seen else evidence


def _way_to_a_verdict(found: Difference) -> str:
    if not found.changed:
        return "Learning changed no held-out answer. Try more feedback, or a higher learner.learning_rate."
    if found.reason:
        return (
            "Nobody rated some of the answers that differ, so they may be right or wrong. For a verdict, give a few "
            "hundred labelled questions with --eval, or collect the next log with `qabandit serve --explore 0.1`."
        )
    return (
        "The held-out ratings are too few for a change of this size. For a verdict, collect more, raise "
        "evaluation.held_out, or give labelled questions with --eval."
    )
