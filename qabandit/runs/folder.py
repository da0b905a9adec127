"""The layout of a run folder, and reading it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from qabandit.core.errors import UserError
from qabandit.recipe.retired import without_retired
from qabandit.runs.files import read_lines, write_json
from qabandit.runs.summary import FORMAT, Summary

RECIPE = "recipe.yaml"
SUMMARY = "summary.json"
INTERACTIONS = "interactions.jsonl"
METRICS = "metrics.jsonl"
STEPS = "steps.jsonl"
ANSWERS = "answers.jsonl"
PREDICTIONS = "predictions.json"
MODEL = "model"
REPORT = "report.html"
CHECKPOINT = "checkpoint.pt"

SWEEP = "sweep.json"
"""Lists the run folders below it."""


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def exists(self) -> bool:
        return (self.path / SUMMARY).is_file()

    def summary(self) -> Summary:
        try:
            stored = json.loads((self.path / SUMMARY).read_bytes())
            if stored["format"] > FORMAT:
                raise UserError(f"{self.path} was written by a newer qabandit (format {stored['format']}). Upgrade.")
            return Summary.model_validate(stored)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise UserError(f"{self.path} is not a run folder: its {SUMMARY} is missing or damaged.") from error

    def write_summary(self, summary: Summary) -> None:
        write_json(self.path / SUMMARY, summary.model_dump(mode="json"))

    def recipe(self) -> dict[str, Any]:
        """The resolved recipe as a plain mapping, so that it opens without its plugins or its data."""
        recipe: dict[str, Any] = without_retired(YAML(typ="safe", pure=True).load(self.path / RECIPE))
        return recipe

    def metrics(self) -> Iterator[dict[str, Any]]:
        """The learning curve: `interactions`, `updates`, `f1`, `em` and `regret` at each evaluation."""
        return read_lines(self.path / METRICS)

    def steps(self) -> Iterator[dict[str, Any]]:
        """Each batch: `step`, `interactions`, `updates`, and whichever it has of `rating`, `cumulative_regret`,
        `loss`, `learning_rate` and the learner's own numbers."""
        return read_lines(self.path / STEPS)

    def answers(self) -> Iterator[dict[str, Any]]:
        """Each evaluation question: `id`, `question`, `context`, `gold`, and under both `initial` and `final` its
        `answer`, `start`, `end`, `f1` and `em` (0 to 1). A run with no labelled data has none."""
        return read_lines(self.path / ANSWERS)
