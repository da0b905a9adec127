"""The contract of a simulated user."""

from collections.abc import Iterator

from qabandit.core.gold import Example
from qabandit.core.randomness import generator
from qabandit.core.records import NO_ANSWER, Answer, Span
from qabandit.core.reward import Feedback
from qabandit.kit.checks.expectations import RANDOMNESS_ADVICE, STATE_ADVICE, Checks, expect, resumed
from qabandit.kit.checks.samples import sample_examples
from qabandit.registry.blocks import Block

QUESTIONS = 200
RESUME_EVERY = 37  # A prime, so that a user's own period is unlikely to hide lost state.


def _shown() -> Iterator[tuple[list[Answer], Example]]:
    """Answers that are right, too long, too short, wrong and absent: in turn, in long streaks, then three at once."""
    examples = sample_examples(QUESTIONS)
    answers = [_answers(example) for example in examples]
    for example, choices in zip(examples, answers, strict=True):
        yield from (([answer], example) for answer in choices)
    for streak in zip(*answers, strict=True):
        yield from (([answer], example) for answer, example in zip(streak, examples, strict=True))
    for example, (right, *_, wrong, _, absent) in zip(examples, answers, strict=True):
        yield [wrong, absent, right], example


def _answers(example: Example) -> list[Answer]:
    context = example.question.context
    start, end = example.gold.spans[0] if example.gold.spans else (0, 3)
    spans = [(start, end), (max(start - 12, 0), end), (start, (start + end + 1) // 2), (0, 3), (0, len(context))]
    return [*(Answer(context[start:end], Span(start, end)) for start, end in spans), NO_ANSWER]


def _ratings(block: Block, resuming: bool = False) -> list[Feedback]:
    user, given = block.build(), []
    for position, (shown, example) in enumerate(_shown()):
        if resuming and position % RESUME_EVERY == 0:
            user = resumed(user, block.build())
        rng = generator(0, "user", position)
        feedback = user.respond(shown, example, rng) if shown[1:] else user.rate(shown[0], example, rng)
        expect(isinstance(feedback, Feedback), f"`rate` and `respond` must return a Feedback, not {feedback!r}.")
        given.append(feedback)
    return given


def _rates_in_range(block: Block) -> None:
    for feedback, ([answer, *_], example) in zip(_ratings(block), _shown(), strict=True):
        expect(
            feedback.clean is not None and 0 <= feedback.clean <= 1 and 0 <= (feedback.observed or 0) <= 1,
            f"It gave {feedback} for {answer.text!r} against {example.gold.texts}, but ratings run from 0 to 1.",
        )


def _corrects_within_the_passage(block: Block) -> None:
    for feedback, (_, example) in zip(_ratings(block), _shown(), strict=True):
        if (correction := feedback.correction) is not None:
            expect(isinstance(correction, Answer), f"A correction must be an Answer, not {correction!r}.")
            context = example.question.context
            found = [context[start:end] for start, end in correction.places(context)[:1]]
            expect(not correction.text or found == [correction.text], f"{correction} does not stand in the passage.")


def _repeats(block: Block) -> None:
    expect(_ratings(block) == _ratings(block), f"The same answers got other ratings. {RANDOMNESS_ADVICE}")


def _resumes(block: Block) -> None:
    expect(_ratings(block) == _ratings(block, resuming=True), f"A resume changes its ratings. {STATE_ADVICE}")


CHECKS: Checks = {
    "ratings in range": _rates_in_range,
    "corrections in the passage": _corrects_within_the_passage,
    "same seed, same result": _repeats,
    "state survives a resume": _resumes,
}
