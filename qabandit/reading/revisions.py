"""Which lines of our own log count.

A server writes an interaction's line again for each change of its feedback, and the last one counts. A run writes
each once, under the ids 0, 1, 2 and so on. So in logs that were joined, an id alone does not name an interaction.
"""

from collections.abc import Hashable, Iterator, Sequence

from qabandit.core.dataset import Audit
from qabandit.core.records import Interaction


def latest_lines(lines: Sequence[Interaction], id_prefix: str, audit: Audit) -> list[Interaction]:
    """Each interaction as its last line has it, in the order of first lines. Ids may repeat."""
    logs: list[list[Interaction]] = []
    for log in _joined_logs(lines, id_prefix):
        latest = list({_identity(line): line for line in log}.values())
        if latest in logs:
            audit.skipped["in a second copy of the same log"] += len(latest)
        else:
            logs.append(latest)
    return [interaction for log in logs for interaction in log]


def _identity(line: Interaction) -> Hashable:
    """What a revision leaves as it was."""
    return line.id, line.question, line.answer, line.log_prob, line.propensity


def _joined_logs(lines: Sequence[Interaction], id_prefix: str) -> Iterator[Sequence[Interaction]]:
    """Cut where the ids start again. Two runs with one seed can show the same answers under the same ids."""
    zero, one = f"{id_prefix}0", f"{id_prefix}1"
    start, has_one, has_rating = 0, False, False
    for position, line in enumerate(lines[:-1]):
        # Before any rating, ids that start again are the feedback on the lines so far.
        if has_one and has_rating and line.id == zero and lines[position + 1].id == one:
            yield lines[start:position]
            start, has_one, has_rating = position, False, False
        has_one |= line.id == one
        has_rating |= line.rating is not None
    yield lines[start:]
