"""`ask --docs`, plugins in `ask` and `Reader`, and what a `Reader` leaves alone."""

import ctypes
import json
from dataclasses import asdict
from pathlib import Path

import pytest
import torch
from runs_of import run_small

from qabandit import Reader, UserError
from qabandit.api import Question

QUESTION = "Who built the bridge?"
BRIDGE = "The bridge was built by Ann Lee."
PLUGIN = """
from qabandit.api import BackboneOptions, Component, Retriever, RetrieverOptions, hookimpl
from qabandit.backbones.lexical import LexicalBackbone

class Last(Retriever):
    def index(self, passages):
        self.last = len(passages) - 1

    def search(self, question, count):
        return [self.last]

@hookimpl
def qabandit_backbones():
    return [Component("mine", "", BackboneOptions, LexicalBackbone)]

@hookimpl
def qabandit_retrievers():
    return [Component("last", "", RetrieverOptions, Last)]
"""


@pytest.fixture
def docs(tmp_path):
    folder = tmp_path / "docs"
    folder.mkdir()
    (folder / "town.md").write_text(f"# Bridge\n{BRIDGE}\n# Tower\nThe tower fell in 1901.")
    (folder / "zoo.txt").write_text("The zoo opens at nine.")
    return folder


def test_ask_shows_the_answer_in_its_passage_with_its_source(command, docs):
    lines = command("ask", QUESTION, "--docs", docs, "--model", "lexical").out.splitlines()
    assert [line[7:] for line in lines] == ["Ann Lee", "town.md, Bridge", "| The bridge was built by [[Ann Lee]]."]


def test_every_answer_counts_its_offsets_in_its_own_passage(command, docs):
    found = Reader("lexical", docs=docs, abstain=True).ask(QUESTION, top_k=1000)
    printed = command("ask", QUESTION, "--docs", docs, "--model", "lexical", "--abstain", "--top-k", 1000, "--json")
    assert json.loads(printed.out) == list(map(asdict, found))
    assert all(each.context[each.start : each.end] == each.answer for each in found)
    assert {(each.context, each.document and each.document["heading"]) for each in found} == {
        (BRIDGE, "Bridge"),
        ("The tower fell in 1901.", "Tower"),
        ("The zoo opens at nine.", None),
        ("", None),
    }


def test_a_reader_follows_its_documents_and_still_takes_a_passage(docs, tiny_bert):
    reader = Reader(tiny_bert, "retrieval.passages=1", docs=docs)
    assert asdict(reader.ask("Parking?")[0]) == {
        **dict.fromkeys(["start", "end", "document"]),
        "answer": "",
        "context": "",
        "probability": 1,
    }
    (docs / "cars.txt").write_text("Parking is free.")
    cars, given, bridge = reader.ask_many(["Parking?", ("When?", "Noon"), QUESTION], top_k=99)
    assert {each.document["source"] for each in cars} == {"cars.txt"}
    assert {each.context for each in bridge} == {BRIDGE}
    assert [each.answer for each in given] == ["Noon"]


def test_a_backbone_and_a_retriever_from_a_plugin_file(command, docs):
    Path("mine.py").write_text(PLUGIN)
    run_small(Path("run"), "plugins=[mine.py]", "backbone=mine", "interactions=0")
    asking = ("ask", QUESTION, "--model", "run")
    assert "plugins=[" in command(*asking, "--context", BRIDGE, status=2).err
    assert "Ann Lee" in command(*asking, "--context", BRIDGE, "plugins=[mine.py]").out
    assert "zoo.txt" in command(*asking, "--docs", docs, "plugins=[mine.py]", "retrieval=last").out
    for plugins in ([Path("mine.py")], "mine.py"):
        assert Reader("run", plugins=plugins).ask(QUESTION, BRIDGE)[0].answer == "Ann Lee"


def test_mistakes(command, docs):
    asking = ("ask", QUESTION, "--model", "lexical")
    assert "either --context" in command(*asking, status=2).err
    assert "either --context" in command(*asking, "--context", BRIDGE, "--docs", docs, status=2).err
    assert "needs documents" in command(*asking, "--context", BRIDGE, "retrieval.passages=2", status=2).err
    assert "Did you mean 'passages'" in command(*asking, "--docs", docs, "retrieval.pasages=2", status=2).err
    with pytest.raises(UserError, match="docs="):
        Reader("lexical").ask(QUESTION)


def test_answers_are_whole_words(tiny_bert):
    context = "Ask Marta Okonkwo"
    reader = Reader(tiny_bert)
    assert len(reader.model.backbone.encode([Question("1", "Who?", context)])[0].starts) > 3
    answers = {each.answer for each in reader.ask("Who?", context, top_k=999)}
    assert answers == {"Ask", "Marta", "Okonkwo", "Ask Marta", "Marta Okonkwo", context}


def test_a_reader_leaves_the_callers_seed_and_allocator_alone(tiny_bert, monkeypatch):
    opened, open_library = [], ctypes.CDLL.__init__

    def watch(self, name, *arguments, **keywords):
        opened.append(name)
        open_library(self, name, *arguments, **keywords)

    Reader(tiny_bert)  # Imports open libraries of their own.
    monkeypatch.setattr(ctypes.CDLL, "__init__", watch)
    torch.manual_seed(7)
    before = torch.get_rng_state()
    Reader(tiny_bert).ask(QUESTION, BRIDGE)
    assert torch.equal(torch.get_rng_state(), before)
    assert None not in opened  # That is the C library, which has `mallopt`.
