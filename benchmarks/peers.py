"""A reader in int8 on ONNX Runtime and on OpenVINO, each quantised and run as its makers advise."""

import os
import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from transformers import AutoModelForQuestionAnswering, AutoTokenizer

from qabandit.backbones.transformers.backbone import DEFAULT_WINDOW
from qabandit.core.backbone import DEFAULT_ANSWER_TOKENS
from qabandit.registry.blocks import resolve

# Both would report their use to their makers.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
import onnxruntime  # noqa: E402
import openvino  # noqa: E402


class Peer(ABC):
    """One question gets every core. Of many, each core takes one at a time, so nothing is padded."""

    def __init__(self, model: str) -> None:
        self.tokenizer = Tokenizer.from_str(AutoTokenizer.from_pretrained(model).backend_tokenizer.to_str())
        self.tokenizer.enable_truncation(DEFAULT_WINDOW, stride=DEFAULT_WINDOW // 4, strategy="only_second")
        self.cores = torch.get_num_threads()
        self.pool = ThreadPoolExecutor(self.cores)

    @abstractmethod
    def logits(self, ids: Any, many: bool) -> Sequence[Any]:
        """The start and end logits of one window, each [1, tokens]."""

    def ask(self, question: str, context: str, many: bool = False) -> str:
        first = self.tokenizer.encode(question, context)
        found = []
        for window in (first, *first.overflowing):
            inside = np.flatnonzero([side == 1 for side in window.sequence_ids])
            start, end = (side[0, inside] for side in self.logits(np.array([window.ids]), many))
            ends = np.pad(end, (0, DEFAULT_ANSWER_TOKENS - 1), constant_values=-np.inf)
            scores = start[:, None] + np.lib.stride_tricks.sliding_window_view(ends, DEFAULT_ANSWER_TOKENS)
            token, extra = divmod(scores.argmax(), DEFAULT_ANSWER_TOKENS)
            offsets = window.offsets[inside[token] : inside[token + extra] + 1]
            found.append((scores.max(), context[offsets[0][0] : offsets[-1][1]]))
        return max(found)[1]

    def ask_many(self, pairs: Sequence[tuple[str, str]]) -> list[str]:
        return list(self.pool.map(partial(self.ask, many=True), *zip(*pairs, strict=True)))


class OnnxRuntime(Peer):
    """Dynamic quantisation, by channel and with the reduced range that AVX2 needs."""

    def __init__(self, model: str, folder: Path) -> None:
        super().__init__(model)
        if not (quantised := folder / "int8.onnx").exists():
            from onnxruntime.quantization import quantize_dynamic

            settings = {"op_types_to_quantize": ["MatMul"], "per_channel": True, "reduce_range": True}
            quantize_dynamic(_exported(model, folder), quantised, **settings)
        self.sessions = {}
        for many, threads in ((False, self.cores), (True, 1)):
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = threads
            self.sessions[many] = onnxruntime.InferenceSession(quantised, options)

    def logits(self, ids: Any, many: bool) -> Any:
        return self.sessions[many].run(None, {"input_ids": ids})


class OpenVino(Peer):
    """Static quantisation by NNCF, with its settings for transformers."""

    def __init__(self, model: str, folder: Path) -> None:
        super().__init__(model)
        if not (quantised := folder / "int8.xml").exists():
            import nncf

            questions = [example.question for example in resolve("dataset", "demo").build().load("test").examples[:16]]
            samples = nncf.Dataset([np.array([self.tokenizer.encode(q.text, q.context).ids]) for q in questions])
            plain = openvino.convert_model(_exported(model, folder))
            openvino.save_model(nncf.quantize(plain, samples, model_type=nncf.ModelType.TRANSFORMER), quantised)
        compiled = partial(openvino.Core().compile_model, quantised, "CPU")
        threads = {"INFERENCE_NUM_THREADS": self.cores}
        self.alone = compiled(threads | {"PERFORMANCE_HINT": "LATENCY"}).create_infer_request()
        self.streams, self.own = compiled(threads | {"NUM_STREAMS": self.cores}), threading.local()

    def logits(self, ids: Any, many: bool) -> Any:
        if many and not hasattr(self.own, "request"):
            self.own.request = self.streams.create_infer_request()
        return (self.own.request if many else self.alone).infer([ids]).to_tuple()


def _exported(model: str, folder: Path) -> Path:
    if not (path := folder / "float32.onnx").exists():
        network = AutoModelForQuestionAnswering.from_pretrained(model, attn_implementation="eager").eval()
        names: dict[str, Any] = {"input_names": ["input_ids"], "dynamic_axes": {"input_ids": {1: "tokens"}}}
        torch.onnx.export(
            network, (torch.ones(1, 32, dtype=torch.long),), path, dynamo=False, opset_version=20, **names
        )
    return path
