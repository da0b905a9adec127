"""Judge a model without labelled data: by the ratings in a log that it has not trained on."""

from collections.abc import Container, Sequence
from dataclasses import replace

from qabandit.core.records import Answer, Interaction, Question
from qabandit.judging.difference import Difference, difference
from qabandit.judging.estimate import Estimate, bounds, estimate, silence_note
from qabandit.judging.evidence import Evidence
from qabandit.judging.judge import Judge
from qabandit.judging.verdict import Comparison, Scores


class LogJudge(Judge):
    def __init__(self, log: Sequence[Interaction], trained_on: Container[Question]) -> None:
        """Ratings of the questions that the model trained on are left out, since they would flatter it."""
        rated = [logged for logged in log if logged.rating is not None]
        unseen = [logged for logged in rated if logged.question not in trained_on]
        self.rated = unseen or rated
        self.questions = [logged.question for logged in self.rated]
        self.silent, self.seen, self.all_seen = len(log) - len(rated), len(rated) - len(unseen), not unseen

    def estimate(self, answers: Sequence[Answer]) -> Estimate:
        found = estimate(self._evidence(answers), self.silent)
        if self.all_seen:
            reason = f"The model trained on {self.seen:,} rated interactions' questions, which is all that there are."
            return replace(found, reason=reason, trained_on=self.seen, notes=[f"{reason} Use a newer log."])
        left_out = [f"Left out: {self.seen:,} ratings of questions that the model trained on."] if self.seen else []
        total = found.interactions + self.seen
        return replace(found, interactions=total, trained_on=self.seen, notes=left_out + found.notes)

    def score(self, answers: Sequence[Answer]) -> Scores:
        evidence = self._evidence(answers)
        known, coverage = bounds(evidence), 100 * float(evidence.covered.mean())
        return Scores(
            questions=len(answers), rating_at_least=100 * known.low, rating_at_most=100 * known.high, coverage=coverage
        )

    def compare(self, old: Sequence[Answer], new: Sequence[Answer]) -> Comparison:
        found = difference(self._evidence(old), self._evidence(new))
        low, high = found.interval.low, found.interval.high
        return Comparison(metric="Rating", difference=100 * found.value, low=100 * low, high=100 * high)

    def notes(self, old: Sequence[Answer], new: Sequence[Answer]) -> list[str]:
        """What the verdict rests on, and if it is "cannot tell", why and what would help."""
        found = difference(self._evidence(old), self._evidence(new))
        notes = [
            f"With no labelled data, the verdict rests on {len(self.rated):,} held-out ratings. "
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
            notes.append(self._way_to_a_verdict(found))
        return notes

    @property
    def explored(self) -> bool:
        """Whether the log's system ever drew its answer."""
        return any(logged.propensity not in (None, 1) for logged in self.rated)

    def _evidence(self, answers: Sequence[Answer]) -> Evidence:
        evidence = Evidence.weigh(self.rated, answers)
        return replace(evidence, weights=0 * evidence.weights) if self.all_seen else evidence

    def _way_to_a_verdict(self, found: Difference) -> str:
        if not found.changed:
            return "Learning changed no held-out answer. Try more feedback, or a higher learner.learning_rate."
        if not found.reason:
            return (
                "The held-out ratings are too few for a change of this size. For a verdict, collect more, raise "
                "evaluation.held_out, or give labelled questions with --eval."
            )
        exploring = "" if self.explored else " collect the next log with `qabandit serve --explore 0.1`,"
        return (
            "Nobody rated some of the answers that differ, so they may be right or wrong. For a verdict, give a few "
            f"hundred labelled questions with --eval,{exploring} or try new models live with `serve --improve`."
        )
