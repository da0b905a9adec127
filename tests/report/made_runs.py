"""Run folders with made-up results, in the layout that the engine writes, and what a report says of them."""

import csv
import json
from itertools import product
from random import Random

from qabandit.core.statistics import paired_interval
from qabandit.recipe.draft import to_yaml
from qabandit.report.finding import cautions, finding
from qabandit.report.rivals import Rivals
from qabandit.report.tables import detail_tables, main_tables

PASSAGE = "The lighthouse at {n} was built by Ada Quill in 1871, and later painted red by the harbour board."
RIGHT, WRONG = "Ada Quill", "the harbour board"


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def answer(passage, text, right):
    start = passage.index(text)
    return {"answer": text, "start": start, "end": start + len(text), "f1": float(right), "em": float(right)}


def recipe_with(settings):
    recipe = {
        "seed": 0,
        "dataset": {"use": "files", "path": "data/nq"},
        "backbone": {"use": "transformers", "model": "small-reader", "max_answer_tokens": 30},
        "warm_start": {"examples": 64},
        "reward": {"use": "exact-match"},
        "learner": {"use": "online", "learning_rate": 6e-5},
        "interactions": 1600,
        "evaluation": {"every": 400},
    }
    for key, value in settings.items():
        *parents, last = key.split(".")
        block = recipe
        for parent in parents:
            block = block.setdefault(parent, {})
        block[last] = block[last] | {"use": value} if key in ("learner", "reward") and isinstance(value, str) else value
    return recipe


def make_run(folder, settings=None, before=0.4, after=0.6, questions=60, passage=PASSAGE, **summary):
    """The initial model gets the first `before` of the questions right, and the final one the last `after`."""
    folder.mkdir(parents=True)
    recipe = recipe_with(settings or {})
    (folder / "recipe.yaml").write_text(to_yaml(recipe))
    rows = []
    for n in range(questions):
        text = passage.replace("{n}", str(n))
        rights = {"initial": n < round(before * questions), "final": questions - n <= round(after * questions)}
        if after >= before:  # Mostly the same questions, as with real models.
            rights["final"] = 0 < n <= round(after * questions)
        answers = {when: answer(text, RIGHT if right else WRONG, right) for when, right in rights.items()}
        rows.append(
            {"id": str(n), "question": f"Who built lighthouse {n}?", "context": text, "gold": [RIGHT]} | answers
        )
    write_lines(folder / "answers.jsonl", rows)
    f1 = {when: 100 * sum(row[when]["f1"] for row in rows) / questions for when in ("initial", "final")}
    changes = [100 * (row["final"]["f1"] - row["initial"]["f1"]) for row in rows]
    difference, low, high = paired_interval(changes, [row["context"] for row in rows])

    total, gain = recipe["interactions"], f1["final"] - f1["initial"]
    points = [{"interactions": total * n // 4, "f1": f1["initial"] + gain * (n / 4) ** 0.5} for n in range(5)]
    home = summary.pop("home", None)
    for n, point in enumerate(points if home else []):
        point["home/f1"] = home[0] + (home[1] - home[0]) * n / 4
    write_lines(folder / "metrics.jsonl", points)
    rng, regret, steps = Random(folder.name), 0, []
    for position in range(16, total + 1, 16):
        wrong = sum(rng.random() > before + (after - before) * position / total for _ in range(16))
        regret += wrong
        steps.append({"interactions": position, "rating": 1 - wrong / 16, "cumulative_regret": regret})
    write_lines(folder / "steps.jsonl", steps)
    stored = {"format": 1, "status": "complete", "interactions": total, "rated": total, "regret": regret / total}
    stored |= {when: {"f1": score, "em": score, "questions": questions} for when, score in f1.items()}
    stored["comparison"] = {"metric": "F1", "difference": difference, "low": low, "high": high}
    stored["comparison"]["parts"] = summary.pop("parts", {})
    for when, score in zip(f1, home or (), strict=False):
        stored[when]["also"] = {"home": {"f1": score, "em": score, "questions": questions}}
    (folder / "summary.json").write_text(json.dumps(stored | summary))
    return folder


def make_sweep(folder, axes, outcome=lambda settings: {}):
    """`outcome` gives a cell's arguments for `make_run`, or None to leave the cell pending."""
    folder.mkdir(parents=True, exist_ok=True)
    cells = []
    for number, values in enumerate(product(*axes.values())):
        settings = dict(zip(axes, values, strict=True))
        cells.append({"folder": f"cells/cell-{number}", "settings": settings})
        if (arguments := outcome(settings)) is not None:
            make_run(folder / cells[-1]["folder"], settings | arguments.pop("derived", {}), **arguments)
    (folder / "sweep.json").write_text(json.dumps({"format": 1, "axes": list(axes), "cells": cells}))
    return folder


def table(study, name):
    (found,) = [each for each in (*main_tables(study, Rivals(study)), *detail_tables(study)) if each.name == name]
    return found.frame.map(str).to_dict("records")


def finding_of(study):
    return list(finding(study, Rivals(study)))


def cautions_of(study):
    return list(cautions(study, Rivals(study)))


def rows_of(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def drifting(fall):
    """The arguments of `make_run` for two phases and the further test set `home`, whose F1 falls by so much."""
    home = {"metric": "F1", "difference": -fall, "low": -fall - 2, "high": -fall + 2}
    phases = [{"name": "squad", "start": 0, "regret": 0.25}, {"name": "nq", "start": 800, "regret": 0.5}]
    return {
        "home": (70.0, 70.0 - fall),
        "parts": {"home": home},
        "phases": [phase | {"interactions": 800} for phase in phases],
        "effort": {"asked": 400, "answers_read": 1200, "ratings": 400, "picks": 90, "corrections": 0},
    }
