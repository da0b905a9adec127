"""What a user can say about how to read a file."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, field_validator

from qabandit.core.components import Options, optional

RUN_LOG = "interactions.jsonl"


def _existing(path: Path) -> Path:
    path = path.expanduser()
    if not path.exists():
        raise ValueError(f"{path} does not exist.")
    return path


def _holds_a_log(path: Path) -> Path:
    if not log_file(path).is_file():
        raise ValueError(f"{path} is a folder without {RUN_LOG}. Name the log files themselves.")
    return path


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str | Path) else value


def log_file(path: Path) -> Path:
    """A run folder stands for its log."""
    return path / RUN_LOG if path.is_dir() else path


ExistingPath = Annotated[Path, AfterValidator(_existing)]


class Columns(Options):
    """The column that holds each thing. By default found by its name; "" means that the file has none."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    question: str | None = None
    context: str | None = None
    """The passage."""
    answer: str | None = None
    """The right answers of labelled data, or the answer that a log's user saw."""
    start: str | None = None
    """The character at which the answer starts."""
    end: str | None = None
    """The character after the answer. Needed only where the answer's text is missing."""
    id: str | None = None


class LabelledColumns(Columns):
    unanswerable: str | None = None
    """True where the passage has no answer."""


class LogColumns(Columns):
    rating: str | None = None
    question_id: str | None = None
    propensity: str | None = None
    """The probability that the answer was shown. Not the model's confidence."""
    correction: str | None = optional(None)
    """The text of the right answer, where the user gave it."""
    alternatives: str | None = optional(None)
    """A list of the other answers that were shown."""
    document: str | None = optional(None)
    """The name of the document that the answer came from."""
    time: str | None = optional(None)
    """When the answer was shown, in ISO 8601 or Unix time."""
    model: str | None = optional(None)
    """The name of the model that answered."""
    user: str | None = optional(None)
    """Who asked."""


class ReadingOptions(Options):
    no_answer: Annotated[list[str] | None, BeforeValidator(_listed)] = None
    """Texts that mean "no answer". By default the usual ones, such as unanswerable and [no answer]."""


class LabelledOptions(ReadingOptions):
    columns: LabelledColumns = Field(default_factory=LabelledColumns)
    """Columns whose names are not recognised."""
    blank: Literal["unanswerable", "unlabelled"] | None = optional(None)
    """What a blank answer means. A table that has one must say; in JSON it is by default unanswerable."""


class LogOptions(ReadingOptions):
    paths: Annotated[list[Annotated[ExistingPath, AfterValidator(_holds_a_log)]], BeforeValidator(_listed)]
    """Log files, or run folders."""
    columns: LogColumns = Field(default_factory=LogColumns)
    """Columns whose names are not recognised."""
    ratings: dict[str, Annotated[float, Field(ge=0, le=1)] | None] = Field(default_factory=dict)
    """What other values mean, from 0 (wrong) to 1 (right) or null (unrated): {1: 0, 2: 0, 3: 0.5, 4: 1, 5: 1}."""
    sheet: str | None = None
    """The sheet to read, where a workbook has several with data."""

    @field_validator("paths")
    @classmethod
    def _each_once(cls, paths: list[Path]) -> list[Path]:
        if not paths:
            raise ValueError("Name at least one log.")
        files = [log_file(path).resolve() for path in paths]
        for path, file in zip(paths, files, strict=True):
            if files.count(file) > 1:
                raise ValueError(f"{path} is named twice, so its ratings would count twice.")
        return paths

    @field_validator("ratings", mode="before")
    @classmethod
    def _keys_as_text(cls, ratings: Any) -> Any:
        return {str(key): value for key, value in ratings.items()} if isinstance(ratings, dict) else ratings
