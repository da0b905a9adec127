"""Which settings to compare with each other, and which learner won."""

from itertools import combinations

from qabandit.core.errors import UserError, suggest
from qabandit.report.intervals import f1_lead
from qabandit.report.settings import LEARNER, described, shown
from qabandit.report.study import Group, Study, essential, split

# Beyond this many, as in a search over options, each is compared with the best alone.
MOST_FOR_EVERY_PAIR = 8


class Pair:
    """A group against another, on the seeds that they share."""

    def __init__(self, group: Group, rival: Group) -> None:
        self.group, self.rival = group, rival
        self.runs = [(run, other) for run in group.runs for other in rival.runs if run.seed == other.seed]
        self.lead = f1_lead(self.runs) if self.runs else None
        self.won = self.lead is not None and self.lead.verdict == "better"


class Rivals:
    def __init__(self, study: Study) -> None:
        # An option that two learners each try several values of is part of the setting, not of the learner.
        learners, own = split(study.labelled, [LEARNER]), [key for key in study.keys if key.startswith(LEARNER)]
        own = [key for key in own if sum(len(split(same, [key])) > 1 for same in learners) < 2]
        keys = [LEARNER, *essential(study.labelled, [LEARNER, *own])]
        self.names = {group: described(group.settings, keys) for group in study.labelled}
        self.contests: list[Pair] = []
        """In each setting, the best learner against one that it did not clearly beat, or else the runner-up."""
        self.standings: dict[Group, str] = {}
        pairs = []
        for field in split(study.labelled, [key for key in study.keys if key not in own]):
            best, *others = sorted(field, key=lambda group: (group.ceiling, -group.f1()))
            if leads := [Pair(best, other) for other in others if not other.ceiling]:
                self.contests.append(closest := min(leads, key=lambda pair: pair.won))
                self.standings[best] = "won" if closest.won else "undecided"
                self.standings |= {pair.rival: "lost" if pair.won else "undecided" for pair in leads}
            pairs += [*combinations(field, 2)] if len(field) <= MOST_FOR_EVERY_PAIR else [(best, g) for g in others]
        self.pairs = _against(study, study.baseline) if study.baseline else [Pair(new, old) for old, new in pairs]


def _against(study: Study, baseline: str) -> list[Pair]:
    """Where several groups have the baseline's label, each other group meets the one that is most like it."""
    labels = {group: _labels(study, group) for group in study.groups}
    chosen = [group for group in labels if baseline in {*labels[group], *map(str, group.values(study.keys))}]
    if not chosen:
        known = suggest(baseline, set().union(*labels.values()) - {""})
        raise UserError(f"--baseline: No finished setting has the label '{baseline}'. {known}")
    others = [group for group in labels if group not in chosen]
    return [Pair(group, min(chosen, key=lambda rival: len(study.differing(group, rival)))) for group in others]


def _labels(study: Study, group: Group) -> set[str]:
    """A row's whole label, a value in it, a choice on a linked axis, or the name of a run or a sweep."""
    found = {study.label(group), *(shown(key, group.settings[key]) for key in study.keys if key in group.settings)}
    for run in group.runs:
        found |= {*run.cell.labels.values(), run.sweep.resolve().name if run.sweep else run.name}
    return found
