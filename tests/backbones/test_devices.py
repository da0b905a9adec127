"""The choice of path on hardware that the tests may not have."""

from types import SimpleNamespace

import pytest
import torch
from scores_of import QUESTIONS, backbone_of
from torch.nn.attention import SDPBackend, varlen

from qabandit.backbones.transformers import forward, hardware
from qabandit.backbones.transformers.pack import Pack

CUDA, MPS = torch.device("cuda"), torch.device("mps")


@pytest.mark.parametrize(
    ("built", "card", "width", "dtype", "packs"),
    [
        (True, (8, 0), 768, torch.bfloat16, True),
        (False, (8, 9), 768, torch.bfloat16, False),  # Windows
        (True, (7, 5), 768, torch.bfloat16, False),  # Before Ampere
        (True, (9, 0), 312, torch.bfloat16, False),  # TinyBERT's heads of 26
        (True, (9, 0), 768, torch.float32, False),
    ],
)
def test_cuda_packs_only_where_there_is_a_flash_kernel(monkeypatch, built, card, width, dtype, packs):
    monkeypatch.setattr(torch.backends.cuda, "is_flash_attention_available", lambda: built)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: card)
    config = SimpleNamespace(model_type="bert", hidden_size=width, num_attention_heads=12)
    assert forward.can_pack(config, CUDA, dtype) == packs


def test_packed_attention_takes_the_flash_kernel_where_torch_would_prefer_cudnn(tiny_bert, monkeypatch):
    chosen, select = [], varlen._select_backend
    monkeypatch.setattr(varlen, "_cudnn_rejection_reasons", lambda *_: [])
    monkeypatch.setattr(varlen, "_select_backend", lambda *a, **k: chosen.append(select(*a, **k)) or chosen[-1])
    pack = Pack.of(backbone_of(tiny_bert).encode(QUESTIONS)[0].inputs.windows, 0)
    states, borders = torch.empty(1, 2, len(pack.ids), 16, device="meta"), torch.tensor(pack.borders)
    varlen.varlen_attn(states[0], states[0], states[0], borders, borders, 8, 8)
    forward._packed_attention(None, states, states, states, None, pack=pack, borders=borders, scaling=0.25)
    assert chosen == [SDPBackend.CUDNN_ATTENTION.value, SDPBackend.FLASH_ATTENTION.value]


def test_float32_on_any_device_gets_the_small_chunk():
    small = hardware.pick_chunk_tokens(6, hardware.CPU, torch.float32)
    assert {hardware.pick_chunk_tokens(6, device, torch.float32) for device in (MPS, CUDA)} == {small}
    assert hardware.pick_chunk_tokens(6, CUDA, torch.bfloat16) > small


def test_lengths_rounded_as_on_mps_give_few_shapes_and_the_same_scores(tiny_bert, monkeypatch):
    backbone, lengths = backbone_of(tiny_bert, packed=False, precision="float32", abstain=True), set()

    def ranked():
        scored = [backbone.score(backbone.encode([question])) for question in QUESTIONS]
        return [(spans.answer(0, action).span, p) for spans in scored for action, p in spans.top(5)[0]]

    before, rounded = ranked(), hardware.rounded_length
    monkeypatch.setattr(hardware, "rounded_length", lambda tokens, _: rounded(tokens, MPS))
    backbone.module.get_input_embeddings().register_forward_pre_hook(lambda _, ids: lengths.add(ids[0].shape[1]))
    torch.testing.assert_close(ranked(), before, atol=1e-5, rtol=0)
    assert lengths == {64, 130}  # The second is the model's limit.
