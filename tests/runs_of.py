"""Small runs in this process, and what they leave behind."""

import json

from safetensors.torch import load_file

from qabandit.recipe.draft import Draft
from qabandit.runs.files import read_lines
from qabandit.workbench import run_recipe

SMALL = {
    "dataset": "demo",
    "backbone": "lexical",
    "learner": "online",
    "interactions": 96,
    "evaluation": {"questions": 30},
    "report": {"write": False},
}


def run_small(out, *overrides, **keys):
    return run_recipe(Draft(SMALL | keys).override(overrides).validate(), out)


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return str(path)


def labelled(examples):
    return [
        {"id": e.question.id, "question": e.question.text, "context": e.question.context, "answers": list(e.gold.texts)}
        for e in examples
    ]


def weights_of(run):
    (file,) = (run / "model").glob("*.safetensors")
    return load_file(file)


def log_of(run):
    return list(read_lines(run / "interactions.jsonl"))
