"""The options of the built-in datasets, apart from their code so that validating a recipe loads none of it."""

from typing import Annotated, Literal, get_args

from pydantic import Field, field_validator

from qabandit.core.components import Options
from qabandit.reading.options import ExistingPath, LabelledOptions
from qabandit.registry.blocks import Block, DatasetBlock

MrqaDomain = Literal["squad", "newsqa", "triviaqa", "searchqa", "hotpotqa", "nq"]
MRQA_DOMAINS: tuple[MrqaDomain, ...] = get_args(MrqaDomain)

Share = Annotated[float, Field(gt=0, lt=1)]


class FilesOptions(LabelledOptions):
    path: ExistingPath
    """A folder with train.* and dev.*, or one file."""
    dev: ExistingPath | None = None
    """A separate file to evaluate on. All of `path` then trains."""
    dev_share: Share = 0.2
    """The share of the questions to evaluate on, where one file is split by passage."""
    sheet: str | None = None
    """The sheet to read, where a workbook has several with data."""


class HubSplits(Options):
    train: str = "train"
    dev: str | None = None
    """By default the first of validation, dev and test. With none of them, `train` is split by passage."""


class HubOptions(LabelledOptions):
    name: str = Field(min_length=1)
    """The dataset, as in rajpurkar/squad, or a local copy of its repository."""
    config: str | None = None
    """The configuration, for a dataset that has several."""
    revision: str | None = None
    """A branch, tag or commit."""
    splits: HubSplits = Field(default_factory=HubSplits)
    """The dataset's names for its parts."""
    filter: dict[str, str | int | bool] = Field(default_factory=dict)
    """Keep only the rows with these values, as in {subset: NewsQA}."""
    dev_share: Share = 0.2
    """The share of the questions to evaluate on, where there is only one split."""


class MrqaOptions(Options):
    domain: MrqaDomain
    """Which of the six training domains."""
    base_url: str = Field("https://s3.us-east-2.amazonaws.com/mrqa/release/v2", pattern=r"^(https?|file)://")
    """The publisher's address, or that of a mirror with the same train/ and dev/ folders."""


class DemoOptions(Options):
    train: int = Field(1200, ge=1, le=200_000)
    """Questions for the stream."""
    dev: int = Field(300, ge=1, le=200_000)
    """Questions to evaluate on."""


class PhaseOptions(Options):
    dataset: DatasetBlock
    """Where this phase's questions come from."""
    interactions: int | None = Field(None, ge=1)
    """The length of the phase. By default all of the dataset."""

    @field_validator("dataset")
    @classmethod
    def _is_not_nested(cls, dataset: Block) -> Block:
        if isinstance(dataset.options, PhasesOptions):
            raise ValueError("A phase cannot have phases of its own. Put them all in one list.")
        return dataset


class PhasesOptions(Options):
    phases: list[PhaseOptions] = Field(min_length=1)
    """The datasets in the order of the stream, as in [{dataset: demo, interactions: 800}, ...]."""
