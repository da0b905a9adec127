"""A whole run, twice: with true labels, and with false ones that only the user sees through. Nothing may differ."""

from dataclasses import replace

import pytest
from runs_of import log_of, run_small, weights_of

from qabandit.api import Dataset, Example, Gold, Options, Reward, Span, Split
from qabandit.engine import material, streams
from qabandit.registry.blocks import resolve

DEMO = resolve("dataset", "demo").build()
TRUTH = {example.question.id: example for example in DEMO.load("train").examples}


class Mislabelled(Dataset[Options]):
    def load(self, part):
        questions = [example.question for example in DEMO.load(part).examples]
        return Split([Example(asked, Gold((asked.context[:90],), (Span(0, 90),))) for asked in questions])


class KnowingUser(Reward[Options]):
    judge = resolve("reward", "corrector").build()

    def rate(self, answer, example, rng):
        return self.judge.rate(answer, TRUTH[example.question.id], rng)


def depends_on_labels(folder, learner):
    ends = []
    for name, dataset in {"true": "demo", "false": Mislabelled}.items():
        run_small(folder / name, dataset=dataset, reward=KnowingUser, learner=learner)
        weights = weights_of(folder / name)
        assert weights["words"].any()
        ends.append((log_of(folder / name), {key: weight.tolist() for key, weight in weights.items()}))
    return ends[0] != ends[1]


@pytest.mark.parametrize(
    "learner", ["online", "offline-ips", "likelihood", {"use": "likelihood", "ask": 0.5, "show": 3}], ids=str
)
def test_no_bandit_learner_depends_on_the_labels(tmp_path, learner):
    assert not depends_on_labels(tmp_path, learner)


def leak_through_the_question(monkeypatch):
    load = material.Material.load

    def hinted(*arguments):
        return [
            replace(e, question=replace(e.question, text=e.question.text + e.gold.texts[0])) for e in load(*arguments)
        ]

    monkeypatch.setattr(material.Material, "load", hinted)


def leak_through_the_order(monkeypatch):
    monkeypatch.setattr(material, "shuffled", lambda examples, _: sorted(examples, key=lambda e: e.gold.texts))


def leak_through_the_feedback(monkeypatch):
    respond = streams.SimulatedStream.respond

    def corrected(self, position, *arguments):
        return replace(respond(self, position, *arguments), correction=self.examples[position].correction)

    monkeypatch.setattr(streams.SimulatedStream, "respond", corrected)


@pytest.mark.parametrize("plant", [leak_through_the_question, leak_through_the_order, leak_through_the_feedback])
def test_a_planted_leak_is_found(tmp_path, monkeypatch, plant):
    plant(monkeypatch)
    assert depends_on_labels(tmp_path, "likelihood")


def test_the_ceiling_does_depend_on_the_labels(tmp_path):
    assert depends_on_labels(tmp_path, "supervised")
