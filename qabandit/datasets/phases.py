"""Several datasets, one after the other: a stream whose domain changes."""

from collections import Counter
from dataclasses import replace
from typing import Any

from qabandit.core.dataset import Audit, Dataset, Part, Phase, Split
from qabandit.datasets.options import FilesOptions, HubOptions, MrqaOptions, PhasesOptions
from qabandit.registry.blocks import Block


class Phases(Dataset[PhasesOptions]):
    def __init__(self, options: PhasesOptions) -> None:
        super().__init__(options)
        blocks = [phase.dataset.to_mapping() for phase in options.phases]
        self._datasets: dict[int, Dataset[Any]] = {}
        self._phases: list[Phase] = []
        uses: Counter[str] = Counter()
        for block, phase in zip(blocks, options.phases, strict=True):
            number = blocks.index(block) + 1
            if number not in self._datasets:
                self._datasets[number] = _Prefixed(phase.dataset.build(), f"{number}:")
            name = _name(phase.dataset)
            uses[name] += 1
            unique = name if uses[name] == 1 else f"{name} ({uses[name]})"
            self._phases.append(Phase(unique, self._datasets[number], phase.interactions))
        self.synthetic = any(dataset.synthetic for dataset in self._datasets.values())

    def load(self, part: Part) -> Split:
        """Each dataset's part in turn, once however many phases use it."""
        splits = [dataset.load(part) for dataset in self._datasets.values()]
        examples = [example for split in splits for example in split.examples]
        return Split(examples, sum((split.audit for split in splits), Audit()))

    def phases(self) -> list[Phase]:
        return list(self._phases)


class _Prefixed(Dataset[Any]):
    """Another dataset, with a prefix before each id."""

    def __init__(self, dataset: Dataset[Any], prefix: str) -> None:
        super().__init__(dataset.options)
        self._dataset, self._prefix, self.synthetic = dataset, prefix, dataset.synthetic

    def load(self, part: Part) -> Split:
        split = self._dataset.load(part)
        examples = [
            replace(example, question=replace(example.question, id=self._prefix + example.question.id))
            for example in split.examples
        ]
        return Split(examples, split.audit)


def _name(block: Block) -> str:
    """What a report calls the dataset. Never a whole path, since reports are shared."""
    match block.options:
        case FilesOptions(path=path):
            return path.absolute().name.partition(".")[0] or block.name
        case MrqaOptions(domain=domain):
            return domain
        case HubOptions(name=name):
            return name.rstrip("/").rpartition("/")[2]
        case _:
            return block.name
