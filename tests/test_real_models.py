"""Pretrained models on real data. They download from the hub, and skip without QABANDIT_TEST_DATA."""

import pytest
import torch
from runs_of import run_small

from qabandit import Reader
from qabandit.backbones.options import PLAIN_ENCODER, READER
from qabandit.judging.labelled import LabelledJudge, fixed_subset
from qabandit.models.opening import open_model
from qabandit.registry.blocks import resolve

FACTS = [
    ("Who built the lighthouse?", "The lighthouse was built by Marta Okonkwo in 1871.", "Marta Okonkwo"),
    ("How much does the ferry weigh?", "The ferry weighs 340 tonnes and carries wool.", "340 tonnes"),
]


def examples_of(path):
    return resolve("dataset", {"use": "files", "path": path}).build().load("test").examples


@pytest.mark.parametrize(
    ("model", "data", "card_f1"), [(READER, "squad", 87.0), ("deepset/tinyroberta-squad2", "squad2/all.json.gz", 82.0)]
)
def test_a_published_reader_scores_near_its_model_card(real_data, model, data, card_f1):
    reader = open_model(model, [f"backbone.abstain={'squad2' in data}"])
    judge = LabelledJudge(fixed_subset(examples_of(real_data / data), 400))
    # On 400 questions the standard error is up to 1.8.
    assert judge.score(reader.answers(judge.questions)).f1 == pytest.approx(card_f1, abs=4.5)


@pytest.mark.parametrize("model", [READER, "deepset/tinyroberta-squad2"])
def test_a_published_reader_finds_an_answer_at_every_position(real_data, model):
    """With windows of 512 tokens, both miss most answers that follow 280 to 360 words."""
    passages = dict.fromkeys(example.question.context for example in examples_of(real_data / "squad")[:400])
    words, reader = " ".join(passages).split(), Reader(model)
    for before in range(0, 480, 30):
        pairs = [(question, " ".join([*words[:before], ".", fact])) for question, fact, _ in FACTS]
        found = [answer in best.answer for (best,), (*_, answer) in zip(reader.ask_many(pairs), FACTS, strict=True)]
        assert all(found), f"After {before} words"


@pytest.mark.parametrize("model", [PLAIN_ENCODER, "FacebookAI/xlm-roberta-base", "answerdotai/ModernBERT-base"])
def test_packing_gives_a_pretrained_encoders_own_scores(real_data, model):
    questions = [examples_of(real_data / name / "all.json.gz")[0].question for name in ("xquad-zh", "xquad-de")]
    block = resolve("backbone", {"use": "transformers", "model": model, "precision": "float32", "window": 192})
    found = []
    for packed in (True, False):
        backbone = open_model(block.with_options(packed=packed), untrained=True).backbone
        with torch.no_grad():
            found.append(backbone.score(backbone.encode(questions)).log_probs)
    torch.testing.assert_close(*found, atol=2e-3, rtol=1e-4)


def test_minilm_learns_squad_from_ratings_alone(real_data, tmp_path):
    summary = run_small(
        tmp_path,
        dataset={"use": "files", "path": real_data / "squad"},
        backbone={"use": "transformers", "model": PLAIN_ENCODER},
        warm_start={"examples": 64},
        learner="likelihood",
        interactions=960,
        evaluation={"questions": 500, "every": 960},
    )
    assert summary.initial.f1 > 33
    assert summary.verdict == "better"
