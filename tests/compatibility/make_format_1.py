"""Writes format-1.tar.xz. It needs the release that wrote format 1, commit ea8d7b9, and that commit's tests:

PYTHONPATH=RELEASE:RELEASE/tests python make_format_1.py
"""

import csv
import signal
import tarfile
from contextlib import chdir, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi.testclient import TestClient
from mishaps import Mishap
from tiny_models import save_tiny_model

from qabandit import Reader
from qabandit.cli import app
from qabandit.core.errors import Interrupted
from qabandit.recipe.draft import Draft
from qabandit.registry.blocks import resolve
from qabandit.runs.summary import FORMAT
from qabandit.serve.access import Access
from qabandit.serve.app import build_app
from qabandit.serve.feedback_log import open_log
from qabandit.workbench import run_recipe

SMALL = """
dataset: {use: demo, train: 120, dev: 16}
backbone: lexical
warm_start: {examples: 8, epochs: 2}
learner: online
interactions: 64
report: {write: false}
"""
LOG = ["log={paths: [served.jsonl]}", "dataset=null", "warm_start=null", "interactions=null", "learner=offline-ips"]
STOPPED = {
    "online": ([], "feedback"),
    "warm-start": ([], "warm start"),
    "log": (LOG, "replay"),
    "transformer": (["backbone={use: transformers, model: bert}", "learner=likelihood"], "feedback"),
}


def run(out, overrides, mishap=None):
    with suppress(Interrupted):
        run_recipe(Draft.read(Path("small.yaml")).override(overrides).validate(), Path(out), progress=mishap)


def make():
    Path("small.yaml").write_text(SMALL)
    save_tiny_model("bert", Path("bert"))
    run("run", ["learner=likelihood", "backbone.max_answer_tokens=5", "report.write=true"])
    examples = resolve("dataset", {"use": "demo", "train": 120}).build().load("train").examples
    with Path("labelled.csv").open("w", newline="") as file:
        rows = [(example.question.text, example.question.context, example.gold.texts[0]) for example in examples]
        csv.writer(file).writerows([("question", "context", "answer"), *rows])
    with open_log(Path("served.jsonl")) as log:
        client = TestClient(build_app(Reader("lexical"), log, Access()), base_url="http://127.0.0.1")
        for number, (question, context, right) in enumerate(rows[:60]):
            shown = client.post("/api/answer", json={"question": question, "context": context}).json()
            if number < 50:
                client.post("/api/rate", json={"id": shown["id"], "rating": float(shown["answer"] == right)})
    for name, (overrides, stage) in STOPPED.items():
        run(f"stopped-{name}", overrides, Mishap(stage, 2, signal.SIGTERM))
    for name in ("online", "log"):
        run(f"unbroken-{name}", STOPPED[name][0])
    app(["sweep", "small.yaml", "sweep.learner=[online,likelihood]", "--out", "sweep"], standalone_mode=False)


if __name__ == "__main__":
    assert FORMAT == 1
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz"), "w:xz") as archive, TemporaryDirectory() as folder:
        with chdir(folder):
            make()
        archive.add(folder, ".")
