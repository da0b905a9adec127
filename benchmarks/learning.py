"""The two sides of the learning benchmark: a run of qabandit, and the loop that a careful engineer would write."""

import json
from collections.abc import Mapping, Sequence
from itertools import batched
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any, ClassVar

import torch
from transformers import AutoModelForQuestionAnswering, AutoTokenizer, logging

import qabandit
from qabandit.api import Example, Options, Tracker
from qabandit.backbones.options import PLAIN_ENCODER
from qabandit.backbones.transformers.backbone import DEFAULT_WINDOW
from qabandit.backbones.transformers.hardware import has_bfloat16, pick_device

BATCH = 16
PENALTY = -0.1


def warm_minilm(squad: Path, models: Path) -> Path:
    """How much backward work is negligible depends on the weights, so they are those of a real start."""
    if not (model := models / "minilm" / "model").is_dir():
        recipe = {"dataset": {"use": "files", "path": squad}, "warm_start": {"examples": 64}, "interactions": 0}
        qabandit.run(recipe, f"backbone.model={PLAIN_ENCODER}", "evaluation.questions=1", out=model.parent)
    return model


class Clock(Tracker[Options]):
    """Times the batches alone, from the first evaluation to the last step."""

    seconds: ClassVar[float]
    began: float

    def record(self, step: int, values: Mapping[str, float]) -> None:
        if "step" in values:
            Clock.seconds = perf_counter() - self.began
        else:
            self.began = perf_counter()


def qabandit_rate(model: Path, examples: Sequence[Example], **settings: object) -> float:
    """Questions a second in a whole run, with its tokenising, its simulated user and its logs."""
    rows = [
        {"question": example.question.text, "context": example.question.context, "answer": _gold_text(example)}
        for example in examples
    ]
    with TemporaryDirectory() as scratch:
        Path(scratch, "train.json").write_text(json.dumps(rows))
        Path(scratch, "dev.json").write_text(json.dumps([{"question": "Who?", "context": "Ann did.", "answer": "Ann"}]))
        recipe = {
            "dataset": {"use": "files", "path": scratch},
            "backbone": {"use": "transformers", "model": str(model)},
            "evaluation": {"every": 10**6, "keep_trained_on": True},
            "report": {"write": False},
            "trackers": [Clock],
        }
        result = qabandit.run(recipe | settings, out=Path(scratch, "run"), progress=False)
        return len(result.interactions()) / Clock.seconds


def tuned_loop_rate(model: Path, examples: Sequence[Example]) -> float:
    """The online learner in plain transformers. Tokenising is not timed.

    Windows are sorted by length and padded a few at a time, with bfloat16 autocast where it is fast, and fused AdamW.
    """
    logging.disable_progress_bar()
    device = pick_device("auto")
    tokenizer = AutoTokenizer.from_pretrained(model)
    network = AutoModelForQuestionAnswering.from_pretrained(model).to(device).eval()
    adamw = torch.optim.AdamW(network.parameters(), lr=1e-5, fused=True)
    few = 4 if device.type == "cpu" else 32
    batches = [_chunks(tokenizer, batch, few) for batch in batched(examples, BATCH, strict=False)]

    def learn(chunks: list[Any]) -> None:
        windows = sum(len(gold) for _, gold in chunks)
        for inputs, gold in chunks:
            with torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device)):
                output = network(**inputs.to(device))
            start, end = (side.float().log_softmax(1).max(1) for side in (output.start_logits, output.end_logits))
            right = (torch.stack([start.indices, end.indices], 1) == gold.to(device)).all(1)
            loss = -(torch.where(right, 1.0, PENALTY) * (start.values + end.values)).sum() / windows
            loss.backward()
        adamw.step()
        adamw.zero_grad()
        loss.item()  # Waits for a GPU.

    learn(_chunks(tokenizer, examples[:1], few)[:1])  # The optimiser's state is made outside the clock.
    began = perf_counter()
    for chunks in batches:
        learn(chunks)
    return len(examples) / (perf_counter() - began)


def _chunks(tokenizer: Any, batch: Sequence[Example], size: int) -> list[Any]:
    """Padded inputs, each with its gold first and last tokens."""
    questions, passages = zip(*((example.question.text, example.question.context) for example in batch), strict=True)
    cut = {"truncation": "only_second", "max_length": DEFAULT_WINDOW, "stride": DEFAULT_WINDOW // 4}
    windows = tokenizer(list(questions), list(passages), return_overflowing_tokens=True, **cut)
    spans = [batch[owner].gold.spans[0] for owner in windows["overflow_to_sample_mapping"]]
    by_length = sorted(range(len(spans)), key=lambda at: len(windows["input_ids"][at]))
    chunks = []
    for chunk in batched(by_length, size, strict=False):
        inputs = {name: [windows[name][at] for at in chunk] for name in tokenizer.model_input_names}
        gold = [
            [windows.char_to_token(at, char, 1) or 0 for char in (spans[at].start, spans[at].end - 1)] for at in chunk
        ]
        chunks.append((tokenizer.pad(inputs, return_tensors="pt"), torch.tensor(gold)))
    return chunks


def _gold_text(example: Example) -> str:
    return example.question.context[slice(*example.gold.spans[0])]
