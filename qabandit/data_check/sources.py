"""The files and domains to check, each read into a `Source`, whether it is labelled data or a log."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qabandit.core.dataset import Audit, Dataset, Part, Split
from qabandit.core.errors import UserError
from qabandit.core.records import Interaction, Question, Span
from qabandit.datasets.domains import domain_block
from qabandit.datasets.files import Files
from qabandit.reading.logs import looks_like_a_log, read_log
from qabandit.reading.options import LogColumns, LogOptions
from qabandit.recipe.errors import validated, validated_block
from qabandit.registry.discovery import Registry


@dataclass(frozen=True)
class Source:
    name: str
    questions: Sequence[Question]
    places: Sequence[Sequence[Span] | None]
    """Where each question's answers stand, or None for "no answer"."""
    audit: Audit
    interactions: Sequence[Interaction] | None = None
    """Only a log has them."""
    synthetic: bool = False


@dataclass(frozen=True)
class ReadingChoices:
    """The user's options, by what they are for."""

    unprefixed: dict[str, Any]
    """For the logs if there are any, else for the labelled data."""
    logs: dict[str, Any]
    labelled: dict[str, Any]


def read_sources(
    names: Sequence[str], choices: ReadingChoices, as_logs: bool | None, registry: Registry
) -> list[Source]:
    """All logs make one source, as they do for `learn`."""
    if not names:
        raise UserError("Name a file, a folder or a domain to check.")
    blocks = {name: domain_block(name, registry) for name in names}
    files = [name for name, block in blocks.items() if "path" in block]
    options = _merged(choices.unprefixed, choices.logs)
    logs = _logs_among(files, options) if as_logs is None else files if as_logs else []
    sources = [_log(logs, options)] if logs else []
    for_data = _merged({} if logs else choices.unprefixed, choices.labelled)
    for name, block in blocks.items():
        if name not in logs:
            sources += _labelled(name, validated_block("dataset", block | for_data, registry).build())
    if choices.logs and not logs:
        raise UserError("Options that start with `log.` need a log. If these files are logs, add --log.")
    return sources


def _merged(first: dict[str, Any], second: dict[str, Any]) -> dict[str, Any]:
    columns = [options["columns"] for options in (first, second) if isinstance(options.get("columns"), dict)]
    return first | second | ({"columns": columns[0] | columns[1]} if len(columns) == 2 else {})


def _logs_among(files: list[str], options: dict[str, Any]) -> list[str]:
    given = options.get("columns")
    given = given if isinstance(given, dict) else {}
    columns = validated(LogColumns, {role: name for role, name in given.items() if role in LogColumns.model_fields})
    sheet = None if options.get("sheet") is None else str(options["sheet"])
    logs = [name for name in files if looks_like_a_log(Path(name).expanduser(), columns, sheet)]
    return files if not logs and (columns.rating or columns.correction or "ratings" in options) else logs


def _log(paths: list[str], options: dict[str, Any]) -> Source:
    log = read_log(validated(LogOptions, options | {"paths": paths}))
    items = log.interactions
    name = paths[0] if len(paths) == 1 else f"{paths[0]} and {len(paths) - 1} more"
    places = [item.answer.places(item.question.context) if item.answer.text else None for item in items]
    return Source(name, [item.question for item in items], places, log.audit, items)


def _labelled(name: str, dataset: Dataset[Any]) -> Iterator[Source]:
    # One file is checked whole: its split shares no passage by construction.
    parts: tuple[Part, ...] = ("test",) if isinstance(dataset, Files) and not all(dataset.sources) else ("train", "dev")
    previous: Split | None = None
    for part in parts:
        split = dataset.load(part)
        # Both halves of one source carry its whole audit, which must be counted once.
        audit = Audit() if previous and previous.audit is split.audit else split.audit
        questions = [example.question for example in split.examples]
        places = [example.gold.spans if example.gold.answerable else None for example in split.examples]
        yield Source(name if part == "test" else f"{name} ({part})", questions, places, audit, None, dataset.synthetic)
        previous = split
