"""The `qabandit` commands in the manual, shrunk: small generated data, and the lexical model for any download.

docs/plugins.md has tests of its own, and so do `serve` and the Ray launcher, which keep running.
"""

import csv
import gzip
import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
from runs_of import log_of, run_small

from qabandit.recipe.shipped import shipped_recipes
from qabandit.registry.blocks import resolve

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SHRINK = ["interactions=32", "evaluation.questions=8", "report.write=false"]


def commands_in(page):
    blocks = re.findall(r"^```sh\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)
    lines = "\n".join(blocks).replace("\\\n", " ").splitlines()
    found = [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("qabandit ")]
    return [words for words in found if not {"serve", "ray", "RECIPE"} & set(words)]


def write_csv(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


@pytest.fixture(scope="module")
def users_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    shutil.copytree(ROOT / "docs", folder / "docs")
    run_small(folder / "runs/current", "learner.choice=sample")
    for name in ("runs/candidate", "runs/a", "runs/b", "sweeps/noise/cells/a"):
        shutil.copytree(folder / "runs/current", folder / name)
    shutil.copy(folder / "runs/current/interactions.jsonl", folder / "feedback.jsonl")
    log = [{key: row[key] for key in ("question", "context", "answer", "rating")} for row in log_of(folder / "runs/a")]
    write_csv(folder / "feedback.csv", log)
    write_csv(folder / "votes.csv", [{key.replace("rating", "vote"): row[key] for key in row} for row in log])
    demo = resolve("dataset", "demo").build()
    parts = {
        part: [
            {"question": example.question.text, "context": example.question.context, "answer": example.gold.texts[0]}
            for example in demo.load(part).examples[:120]
        ]
        for part in ("train", "dev")
    }
    write_csv(folder / "labelled.csv", parts["dev"])
    for number, domain in enumerate(("squad", "nq", "policyqa")):
        write_csv(folder / f"data/{domain}/train.csv", parts["train"][40 * number : 40 * number + 40])
        write_csv(folder / f"data/{domain}/dev.csv", parts["dev"][:8])
    shutil.copytree(folder / "data/squad", folder / "data/squad-long")
    (folder / "data/human-feedback").mkdir()
    for name, rows in [("round1", log), ("round2", log), ("test", parts["dev"])]:
        lines = "\n".join(map(json.dumps, rows))
        (folder / f"data/human-feedback/{name}.jsonl.gz").write_bytes(gzip.compress(lines.encode()))
    return folder


def shrunk(words, tiny_bert):
    words = ["lexical" if re.match(r"(deepset|distilbert|cross-encoder)/", word) else word for word in words]
    words = [found for word in words for found in (sorted(Path().glob(word)) if "*" in word else [word])]
    words = ["8" if before == "--examples" else word for before, word in zip(["", *words], words, strict=False)]
    if "backbone.tune=lora" in words:
        return [*words, f"backbone={{use: transformers, model: {tiny_bert}, tune: lora}}", *SHRINK]
    if words[0] == "simulate":
        return [*words, "backbone={use: lexical}", *SHRINK]
    if words[:2] == ["run", "demo"]:
        return [*words, f"backbone.model={tiny_bert}", *SHRINK]
    if words[0] == "sweep" and words[1].startswith("laptop/"):
        return [*words, "--list"]  # Each of these recipes runs below.
    return [*words, *SHRINK] if words[0] == "sweep" else words


@pytest.mark.parametrize("page", [p for p in PAGES if commands_in(p) and p.stem != "plugins"], ids=lambda p: p.stem)
def test_a_pages_commands_work_in_order(page, command, users_files, tmp_path, tiny_bert):
    shutil.copytree(users_files, tmp_path, dirs_exist_ok=True)
    for words in commands_in(page):
        assert command(*shrunk(words, tiny_bert)).out


@pytest.mark.parametrize("name", [name for name in shipped_recipes() if name.startswith("laptop/")])
def test_a_laptop_recipe_is_valid_and_runs_shrunk(name, command, users_files, tmp_path, tiny_bert):
    shutil.copytree(users_files / "data", tmp_path / "data")
    command("validate", name)
    few = ["warm_start.examples=4", "warm_start.epochs=1", "backbone.frozen_layers=0", "seed=0"]
    command("sweep", name, f"backbone.model={tiny_bert}", *few, *SHRINK, "--index", "0", "--out", "sweep")
    assert list(tmp_path.glob("sweep/cells/*/model/config.json"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings], anchor
