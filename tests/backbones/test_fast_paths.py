"""What makes a CPU quick must not change the result, or only by as much as it says."""

import json
import os
import shutil
import subprocess
import sys

import pytest
import torch
from scores_of import QUESTIONS, backbone_of, scores_and_gradients
from tiny_models import TEXT

from qabandit.api import Question
from qabandit.backbones.transformers import bert_layer, products
from qabandit.backbones.transformers.bert import FAMILIES
from qabandit.backbones.transformers.stored import open_stored

ON_CPU = {"precision": "float32", "device": "cpu", "abstain": True}
needs_int8 = pytest.mark.skipif(not products.largest_int8_weight(), reason="torch has no int8 kernels here")


def answering_scores(backbone, questions=QUESTIONS):
    with torch.inference_mode():
        return backbone.score(backbone.encode(questions)).log_probs.clamp(min=-100)


@pytest.fixture
def rows_passed_back(monkeypatch):
    """The tokens in each product of a backward pass."""
    rows, multiply = [], bert_layer.multiply

    def counted(left, right):
        rows.extend([len(left)] * left.is_contiguous())
        return multiply(left, right)

    monkeypatch.setattr(bert_layer, "multiply", counted)
    return rows


def gradient_of_first(backbone, questions):
    """Of the first question's second most probable answer."""
    spans = backbone.score(backbone.encode(questions))
    weights = list(backbone.module.base_model.parameters())
    gradients = torch.autograd.grad(spans.log_probs[0].topk(2).values[1], weights)
    return torch.cat([gradient.to_dense().flatten() for gradient in gradients])


def test_a_question_with_no_gradient_is_left_out_exactly(tiny_bert, rows_passed_back):
    backbone = backbone_of(tiny_bert, **ON_CPU)
    among_others = gradient_of_first(backbone, QUESTIONS)
    first, *others = (item.cost for item in backbone.encode(QUESTIONS))
    assert max(rows_passed_back) < first + 8 < sum(others)
    plain = backbone_of(tiny_bert, packed=False, **ON_CPU)
    torch.testing.assert_close(among_others, gradient_of_first(plain, QUESTIONS), atol=1e-4, rtol=1e-3)


def test_negligible_tokens_save_work_and_hardly_turn_the_gradient(tiny_bert, rows_passed_back):
    backbone, long_first = backbone_of(tiny_bert, **ON_CPU), [QUESTIONS[1], QUESTIONS[0]]
    backbone.module.qa_outputs.weight.data *= 10  # As sure of itself as a trained reader.
    exact, all_rows = gradient_of_first(backbone, long_first), sum(rows_passed_back)
    rows_passed_back.clear()
    backbone.negligible = 0.001
    thinned = gradient_of_first(backbone, long_first)
    assert sum(rows_passed_back) < 0.7 * all_rows
    assert torch.cosine_similarity(thinned, exact, dim=0) > 0.99
    torch.testing.assert_close(gradient_of_first(backbone, long_first[:1]), thinned, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("options", [{"tune": "bias"}, {"frozen_layers": 1}, {"frozen_layers": 2}, {"tune": "lora"}])
def test_partial_tuning_has_the_plain_paths_gradient(tiny_bert, options):
    fast, plain = (backbone_of(tiny_bert, packed=packed, **options, **ON_CPU) for packed in (True, False))
    torch.testing.assert_close(scores_and_gradients(fast), scores_and_gradients(plain), atol=1e-4, rtol=1e-3)


@needs_int8
@pytest.mark.parametrize("family", ["bert", "deberta-v2", "modernbert"])
def test_int8_answers_close_to_float32_and_learns_without_it(tiny_model, family):
    rounded = backbone_of(tiny_model(family), **ON_CPU | {"precision": "int8"})
    usual = backbone_of(tiny_model(family), **ON_CPU | {"precision": "auto"})
    assert rounded.precision == "int8"
    exact = answering_scores(backbone_of(tiny_model(family), **ON_CPU))
    assert 1e-3 < (answering_scores(rounded) - exact).abs().max() < 0.5
    torch.testing.assert_close(scores_and_gradients(rounded), scores_and_gradients(usual), atol=0, rtol=0)


@needs_int8
def test_in_int8_a_token_does_not_depend_on_the_others():
    torch.manual_seed(0)
    weight, bias, input = torch.randn(48, 30), torch.randn(48), torch.randn(16, 30)
    input[0], input[1] = 1000 * input[0], 0.5
    product = products.Int8Product(weight, bias)
    torch.testing.assert_close(product(input)[1:], product(input[1:]))
    torch.testing.assert_close(product(input)[1:], input[1:] @ weight.T + bias, atol=0.5, rtol=0)


def test_without_its_kernels_int8_falls_back_and_says_so(tiny_bert, monkeypatch, caplog):
    monkeypatch.setattr(torch.ops, "onednn", object())
    monkeypatch.setattr(products, "largest_int8_weight", products.largest_int8_weight.__wrapped__)
    backbone = backbone_of(tiny_bert, precision="int8")
    assert "no int8 kernels" in caplog.text and backbone.precision != "int8"
    assert answering_scores(backbone).equal(answering_scores(backbone_of(tiny_bert)))


@pytest.mark.parametrize("family", sorted(FAMILIES))
def test_a_reader_opened_without_transformers_answers_the_same(tiny_model, family):
    quick, plain = (backbone_of(tiny_model(family), packed=packed, **ON_CPU) for packed in (True, False))
    torch.testing.assert_close(answering_scores(quick), answering_scores(plain), atol=1e-4, rtol=1e-4)
    assert "loaded" not in vars(quick.network)
    assert (quick.options.window, quick.learning_rate) == (plain.options.window, plain.learning_rate)


def test_a_tokenizer_file_that_its_settings_contradict_is_left_to_transformers(tiny_bert, tmp_path):
    folder = shutil.copytree(tiny_bert, tmp_path / "model")
    (folder / "tokenizer_config.json").write_text('{"tokenizer_class": "BertTokenizer", "do_lower_case": true}')
    stored = json.loads((folder / "tokenizer.json").read_text())
    for lowercase in (True, False):
        switches = {"clean_text": True, "handle_chinese_chars": True, "strip_accents": None, "lowercase": lowercase}
        (folder / "tokenizer.json").write_text(
            json.dumps(stored | {"normalizer": {"type": "BertNormalizer"} | switches})
        )
        assert (open_stored(str(folder)) is not None) == lowercase
        upper, lower = backbone_of(folder).encode([Question("1", "Who", text) for text in (TEXT, TEXT.lower())])
        assert upper.inputs.windows[0].ids.tolist() == lower.inputs.windows[0].ids.tolist()


def test_held_to_avx2_it_answers_without_bfloat16_and_imports_no_transformers(tiny_bert):
    program = f"""
import sys, torch, qabandit
from qabandit.backbones.transformers import hardware, products
reader = qabandit.Reader({str(tiny_bert)!r}, device="cpu")
assert reader.ask("Who?", "A clerk.") and "transformers" not in sys.modules
assert not hardware.has_bfloat16(hardware.CPU) and not hardware.mkl_is_slow(hardware.CPU)
assert products.largest_int8_weight() in (0, 63)
"""
    subprocess.run([sys.executable, "-c", program], env=os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}, check=True)
