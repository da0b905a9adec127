"""Whether a log could have shown the model's answers. It never records that, so this looks for signs against it."""

from qabandit.judging.evidence import Evidence
from qabandit.judging.intervals import lower_limit, standard_error

STANDARD_ERRORS = 3
NEGLIGIBLE = 0.01
# A log that explores only a few answers must itself show that this share of the model's are among them.
SHOWN_SUPPORT = 0.9
FEW_EFFECTIVE_RATINGS = 30


def missing_support(evidence: Evidence) -> str | None:
    """Why only bounds are possible, or None if nothing speaks against a point."""
    return _untrue_propensities(evidence) or _never_shown(evidence) or _too_little_weight(evidence)


def _untrue_propensities(evidence: Evidence) -> str | None:
    if unknown := sum(logged.propensity is None for logged in evidence.rated):
        return f"{unknown:,} of {len(evidence.rated):,} rated answers have no propensity."
    if evidence.overruled:
        return (
            "The propensities were ignored: the model's answers were shown and rated more often than they allow. "
            "They may be a model's confidence, not the probability of being shown."
        )
    return None


def _never_shown(evidence: Evidence) -> str | None:
    rated, answers = evidence.rated, evidence.answers
    certain = (logged.propensity == 1 for logged in rated)
    if others := sum(sure and not covered for sure, covered in zip(certain, evidence.covered, strict=True)):
        return (
            f"On {others:,} questions the log could show only one answer (propensity 1), and the model gives another."
        )
    if (abstentions := sum(not answer.text for answer in answers)) and all(logged.answer.text for logged in rated):
        return f'The model says "no answer" to {abstentions:,} questions, and the log never does.'
    longest = max(len(logged.answer.text) for logged in rated)
    # By chance alone, one or two may be longer.
    if (longer := sum(len(answer.text) > longest for answer in answers)) > max(2, NEGLIGIBLE * len(rated)):
        return f"{longer:,} of the model's answers are longer than any in the log."
    return None


def _too_little_weight(evidence: Evidence) -> str | None:
    weights, units = evidence.weights, evidence.units
    if 1 - weights.mean() > max(STANDARD_ERRORS * standard_error(weights, units), NEGLIGIBLE):
        return (
            f"The weights average {weights.mean():.2f} instead of 1, "
            "so the log could seldom or never show some of the model's answers."
        )
    if evidence.effective_size < min(FEW_EFFECTIVE_RATINGS, evidence.covered.sum() / 10):
        return "A few answers that were very unlikely to be shown outweigh all the others."
    # Spread over every span, some propensities must be below one in the number of words.
    reaches_far = any((logged.propensity or 1) * len(logged.question.context.split()) <= 1 for logged in evidence.rated)
    if not (reaches_far or evidence.covered.all() or lower_limit(weights, units) >= SHOWN_SUPPORT):
        return "The log explores only a few answers to each question, and cannot show that the model's are among them."
    return None
