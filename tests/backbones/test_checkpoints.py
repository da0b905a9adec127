"""Checkpoints as their publishers saved them."""

import io
import json
import os
import shutil

import pytest
import sentencepiece
import torch
import transformers
from huggingface_hub import constants
from safetensors.torch import load_file
from scores_of import QUESTIONS, backbone_of
from tiny_models import SIZE, TEXT

from qabandit.models.opening import open_model


@pytest.fixture
def folder(tiny_bert, tmp_path):
    return shutil.copytree(tiny_bert, tmp_path / "model")


def save_bert(folder, **settings):
    config = transformers.AutoConfig.from_pretrained(folder, **settings)
    transformers.AutoModelForQuestionAnswering.from_config(config).save_pretrained(folder)


@pytest.mark.parametrize("packed", [True, False])
def test_the_default_window_is_the_one_that_readers_are_trained_on(folder, packed):
    save_bert(folder, max_position_embeddings=512)
    assert backbone_of(folder, packed=packed).options.window == 384
    stored = json.loads((folder / "tokenizer.json").read_text())
    stored["truncation"] = {"direction": "Right", "max_length": 256, "strategy": "OnlySecond", "stride": 64}
    (folder / "tokenizer.json").write_text(json.dumps(stored))
    assert backbone_of(folder, packed=packed).options.window == 256


def test_a_saved_model_keeps_its_window(folder, tmp_path):
    save_bert(folder, max_position_embeddings=512)
    open_model(folder, ["backbone.window=512"]).save(tmp_path / "saved", [])
    options = open_model(tmp_path / "saved").backbone.options
    assert (options.window, options.overlap) == (512, 128)


@pytest.mark.parametrize(
    ("family", "file"),
    [("deberta-v2", "spm.model"), ("albert", "spiece.model"), ("xlm-roberta", "sentencepiece.bpe.model")],
)
def test_a_sentencepiece_model_is_tokenizer_enough(tmp_path, family, file):
    pieces = io.BytesIO()
    settings = {"vocab_size": 50, "control_symbols": ["[CLS]", "[SEP]"], "minloglevel": 2}
    sentencepiece.SentencePieceTrainer.train(sentence_iterator=iter(TEXT.splitlines()), model_writer=pieces, **settings)
    config = transformers.AutoConfig.for_model(family, vocab_size=64, **SIZE)
    transformers.AutoModelForQuestionAnswering.from_config(config).save_pretrained(tmp_path)
    (tmp_path / file).write_bytes(pieces.getvalue())
    question, model = QUESTIONS[0], open_model(tmp_path)
    (item,) = model.backbone.encode([question])
    tokens = [question.context[start:end] for start, end in zip(item.starts, item.ends, strict=True)]
    assert "".join(tokens) == question.context.replace(" ", "")
    assert model.answers([question])[0].text in question.context


def test_a_cached_pytorch_model_bin_starts_no_conversion(folder, tmp_path, monkeypatch):
    torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    cached, commit = tmp_path / "cache" / "models--some--reader", "0" * 40
    shutil.copytree(folder, cached / "snapshots" / commit)
    (cached / "refs").mkdir()
    (cached / "refs" / "main").write_text(commit)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(cached.parent))
    monkeypatch.delenv("DISABLE_SAFETENSORS_CONVERSION", raising=False)
    threads = []
    monkeypatch.setattr(transformers.modeling_utils, "Thread", lambda **given: threads.append(given))
    assert open_model("some/reader").answers(QUESTIONS[:1])
    assert not threads and "DISABLE_SAFETENSORS_CONVERSION" not in os.environ
