"""What earlier formats stored, as this one reads it."""

import hashlib
from typing import Any

from qabandit.core.records import Question


def format_1_digests(question: Question) -> list[str]:
    """Format 1 hashed a question with its punctuation. This is its hash as typed, and with and without a "?"."""
    text, context = ("".join(part.split()).casefold() for part in (question.text, question.context))
    wordings = (text, text.rstrip("?"), text.rstrip("?") + "?")
    return [hashlib.sha256(f"{wording}\0{context}".encode(errors="replace")).hexdigest()[:20] for wording in wordings]


def migrated_checkpoint(state: dict[str, Any]) -> dict[str, Any]:
    if "format" in state:
        return state

    def answers(measured: dict[str, Any] | None) -> list[dict[str, Any]] | None:
        # Answers to a held-out log had their offsets under one key.
        rows = measured["rows"] if measured else []
        return [dict(zip(("start", "end"), row.get("span") or (None, None), strict=True)) | row for row in rows] or None

    initial, latest, measured_at = state.pop("measurements")
    curve = {"initial": answers(initial), "latest": answers(latest), "measured_at": measured_at}
    loop = state["loop"]
    trainer = {"optimiser": loop.pop("optimiser"), "starting": state.pop("starting"), "own": {}}
    if "unusable" in loop["stream"]:
        loop["stream"]["unusable"] = {"answer": loop["stream"]["unusable"]}
    return state | {"curve": curve, "loop": loop | {"trainer": trainer, "asking": {"recent": [], "tallies": (0, 0)}}}
