import json

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scores_of import QUESTIONS, backbone_of, scores_and_gradients
from tiny_models import FAMILIES, save_tiny_model
from transformers import AutoModelForQuestionAnswering, AutoTokenizer

from qabandit.api import Answer, Question, Span, UserError
from qabandit.backbones.transformers.forward import PACKABLE, Padded
from qabandit.models.opening import open_model


def is_padded(backbone):
    return type(backbone.network.paths.learning) is Padded


@pytest.mark.parametrize("family", sorted(PACKABLE))
def test_the_packed_path_gives_the_plain_paths_logits_and_gradients(tiny_model, family):
    options = {"precision": "float32", "device": "cpu", "abstain": True}
    fast, plain = (backbone_of(tiny_model(family), packed=packed, **options) for packed in (True, False))
    assert is_padded(plain) and not is_padded(fast)
    torch.testing.assert_close(scores_and_gradients(fast), scores_and_gradients(plain), atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("family", sorted(FAMILIES))
def test_bfloat16_on_this_machines_device_stays_close_to_plain_float32(tiny_model, family):
    fast = backbone_of(tiny_model(family), precision="bfloat16", abstain=True)
    plain = backbone_of(tiny_model(family), precision="float32", packed=False, abstain=True)
    assert {weight.dtype for weight in fast.module.parameters()} == {torch.float32}
    (logits, gradient), (exact_logits, exact_gradient) = scores_and_gradients(fast), scores_and_gradients(plain)
    assert (logits - exact_logits).abs().max() < 0.5
    assert torch.cosine_similarity(gradient, exact_gradient, dim=0) > 0.99


@pytest.mark.parametrize("family", ["bert", "roberta", "deberta-v2"])
def test_a_window_is_what_the_tokenizer_makes_of_the_pair(tiny_model, family):
    question = QUESTIONS[0]
    expected = AutoTokenizer.from_pretrained(tiny_model(family))(question.text, question.context)
    (window,) = backbone_of(tiny_model(family)).encode([question])[0].inputs.windows
    assert window.ids.tolist() == expected["input_ids"]
    assert window.types.tolist() == expected.get("token_type_ids", [0] * len(window.ids))


def test_a_long_passage_under_checkpointing_has_the_same_gradient(tiny_bert):
    whole, cut = (
        backbone_of(tiny_bert, precision="float32", abstain=True, chunk_tokens=tokens) for tokens in (10_000, 64)
    )
    torch.testing.assert_close(scores_and_gradients(cut), scores_and_gradients(whole), atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("overlap", [0, 7, 20])
def test_each_token_is_read_in_the_window_where_it_has_most_context(tiny_bert, overlap):
    backbone = backbone_of(tiny_bert, window=32, overlap=overlap, max_question_tokens=4)
    (item,) = backbone.encode([Question("q", "Who", " ".join("abcdefghij" * 9))])
    room = 32 - 4
    firsts = [index * (room - overlap) for index in range(len(item.inputs.windows))]
    assert firsts[-1] + room >= 90 > firsts[-2] + room
    for token, at in enumerate(item.inputs.start_at):
        window, place = divmod(at, 32)
        assert firsts[window] + place - 3 == token
        context = [min(token - first, first + room - 1 - token) for first in firsts]
        assert context[window] == max(context)


def test_an_answer_on_a_window_boundary_is_found(tiny_bert):
    backbone = backbone_of(tiny_bert, window=32, overlap=0, max_question_tokens=4)
    context = "a " * 27 + "harbour town" + " a" * 20
    (item,) = backbone.encode([Question("q", "Where", context)])
    first, last = item.cover(Span(54, 66))
    assert item.inputs.start_at[first] // 32 == 0 and item.inputs.end_at[last] // 32 == 1

    wanted = map(backbone.windower.tokenizer.token_to_id, ["harbour", "town"])
    backbone.network.logits = lambda windows, _: torch.tensor(
        [[9.0 * (token == word) for window in windows for token in window.ids] for word in wanted],
        device=backbone.device,
    )
    spans = backbone.score([item])
    assert spans.answer(0, spans.best()[0]) == Answer("harbour town", Span(54, 66))


@pytest.fixture(scope="module", params=["bert", "roberta", "deberta-v2"])
def windowed(request, tiny_model):
    return backbone_of(tiny_model(request.param), window=24, overlap=4, max_question_tokens=4, max_answer_tokens=3)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(context=st.lists(st.sampled_from([*"ab ,\n\u00a0\u00e9\u6e2f\U0001f600\ud83d\0", " the", "[SEP]"]), max_size=60))
def test_each_action_is_a_distinct_trimmed_range_that_maps_back_to_itself(windowed, context):
    text = "".join(context)
    with torch.no_grad():
        spans = windowed.score(windowed.encode([Question("q", "Who?", text)]))
    (ranked,) = spans.top(10_000)
    answers = [spans.answer(0, action) for action, _ in ranked]
    assert sum(probability for _, probability in ranked) == pytest.approx(1, abs=1e-4)
    assert len(set(answers)) == len(answers)
    for (action, _), answer in zip(ranked, answers, strict=True):
        if len(spans.encoded[0].starts):
            assert answer.text and answer.text == answer.text.strip() == text[slice(*answer.span)]
            assert spans.actions(0, answer) == [action]


@pytest.mark.parametrize(
    ("options", "trains"),
    [
        ({"tune": "bias"}, lambda name: name.endswith("bias")),
        ({"tune": "lora"}, lambda name: "lora_" in name),
        ({"frozen_layers": 1}, lambda name: ".layer.1." in name),
    ],
)
def test_partial_tuning_trains_its_part_and_saves_a_plain_model(tiny_bert, tmp_path, options, trains):
    backbone = backbone_of(tiny_bert, precision="float32", **options)
    for name, weight in backbone.module.named_parameters():
        assert weight.requires_grad == (trains(name) or name.startswith(("qa_outputs", "rank_penalty"))), name
        if weight.requires_grad:
            weight.data += 0.1 * torch.randn_like(weight)
    backbone.save(tmp_path)
    _, loaded = AutoModelForQuestionAnswering.from_pretrained(tmp_path, output_loading_info=True)
    assert not loaded["missing_keys"] and not loaded["unexpected_keys"]
    reopened = backbone_of(tmp_path, precision="float32")
    before, after = (model.score(model.encode(QUESTIONS)).log_probs for model in (backbone, reopened))
    torch.testing.assert_close(after, before, atol=1e-3, rtol=1e-4)


@pytest.mark.parametrize(("family", "head"), [("bert", "AutoModel"), ("modernbert", "AutoModelForTokenClassification")])
def test_a_model_with_no_answer_head_is_refused_with_the_way_out(tmp_path, family, head):
    with pytest.raises(UserError, match=r"untrained answer head.*--examples 64"):
        open_model(str(save_tiny_model(family, tmp_path, head)))


def test_a_cased_vocabulary_with_no_tokenizer_config_keeps_its_case(tmp_path):
    save_tiny_model("bert", tmp_path)
    vocabulary = json.loads((tmp_path / "tokenizer.json").read_text())["model"]["vocab"]
    for file in tmp_path.glob("tokenizer*"):
        file.unlink()
    with pytest.raises(UserError, match="tokenizer"):
        backbone_of(tmp_path)
    (tmp_path / "vocab.txt").write_text("\n".join(sorted(vocabulary, key=vocabulary.get)))
    (window,) = backbone_of(tmp_path).encode([Question("q", "Who", "The letter")])[0].inputs.windows
    assert vocabulary["The"] in window.ids


def test_a_window_beyond_the_models_limit_is_refused(tiny_model):
    with pytest.raises(UserError, match="at most 128 tokens"):
        backbone_of(tiny_model("roberta"), window=130)
