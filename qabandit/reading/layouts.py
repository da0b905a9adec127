"""The layouts of other tools, turned into one question a row: SQuAD, MRQA, Haystack, Label Studio and Gradio."""

from collections.abc import Iterable, Iterator
from typing import Any

from qabandit.core.errors import UserError
from qabandit.reading import values
from qabandit.reading.columns import GRADIO_FLAG
from qabandit.reading.offsets import folded
from qabandit.reading.rows import Cells, Row, Unclear, numbered

UNLABELLED = object()
"""In place of the answers of a task that nobody has annotated."""

_HAYSTACK_TABLE = frozenset({"answer_id", "document_id", "text", "answer_start", "context"})
_HAYSTACK_MARGIN = 300


def flatten(source: object, rows: Iterable[Row], *, ratings: bool) -> Iterator[Row]:
    """With `ratings`, each annotation of a task is a row of its own; without, they are answers to one question."""
    for place, cells in rows:
        try:
            if isinstance(cells.get("data"), dict) and "paragraphs" in cells["data"]:
                cells = cells["data"]
            if "paragraphs" in cells and "question" not in cells:
                for inner, paragraph in numbered(_objects(cells, "paragraphs"), place, "paragraph"):
                    yield from _questions(inner, paragraph)
            elif "qas" in cells:
                yield from _questions(place, cells)
            elif "annotations" in cells and isinstance(cells.get("data"), dict):
                yield from ((place, row) for row in _label_studio_task(cells, ratings))
            elif "is_correct_answer" in cells and isinstance(cells.get("document"), dict):
                yield place, _haystack_label(cells, ratings)
            elif len(cells) != 1 or "header" not in cells:  # MRQA's first line
                if "answer_id" in cells and cells.keys() >= _HAYSTACK_TABLE:
                    cells["answer_start"] = _start_in_snippet(cells)
                if "flag" in cells and "timestamp" in cells:
                    cells[GRADIO_FLAG] = cells["flag"]
                yield place, cells
        except Unclear as error:
            raise UserError(f"{source}, {place}: {error}") from None


def _objects(cells: Cells, key: str) -> list[Cells]:
    """Some tools write a list of one object as that object."""
    found = values.structure(cells.get(key)) or []
    items = found if isinstance(found, list) else [found]
    if not all(isinstance(item, dict) for item in items):
        raise Unclear(f"'{key}' should be a list of objects, not {values.brief(found)}.")
    return items


def _questions(place: str, paragraph: Cells) -> Iterator[Row]:
    shared = {key: value for key, value in paragraph.items() if key not in ("qas", "id")}
    for inner, question in numbered(_objects(paragraph, "qas"), place, "question"):
        yield inner, shared | question


def _start_in_snippet(cells: Cells) -> int | None:
    """In Haystack's table, offsets count the whole document, but `context` is only what stands around the answer."""
    start = values.offset(cells["answer_start"], "start")
    answer, snippet = values.text(cells["text"]), values.text(cells["context"])
    if start is None or not answer.strip():
        return None
    guesses = min(start, _HAYSTACK_MARGIN), start
    return next((at for at in guesses if folded(snippet[at : at + len(answer)]) == folded(answer)), None)


def _haystack_label(label: Cells, ratings: bool) -> Cells:
    cells = label | {"document": label["document"].get("content")}
    if not ratings and label.get("origin") == "gold-label" and label["is_correct_answer"]:
        del cells["is_correct_answer"]
    return cells


def _label_studio_task(task: Cells, ratings: bool) -> list[Cells]:
    cells = {"id": task.get("id"), **task["data"]}
    annotations = [_objects(item, "result") for item in _objects(task, "annotations") if not item.get("was_cancelled")]
    if not annotations:
        return [cells if ratings else cells | {"answers": UNLABELLED}]
    if ratings:
        return [cells | _verdicts(results) for results in annotations]
    # An annotation is one vote, however many answers it marks. One that marks nothing is a vote for "no answer".
    marked = [_marked(results) or [""] for results in annotations]
    if 2 * marked.count([""]) > len(marked):
        marked = [answers[:1] for answers in marked]
    return [cells | {"answers": [answer for answers in marked for answer in answers]}]


def _results(results: list[Cells]) -> Iterator[tuple[str, Cells]]:
    return ((str(item.get("from_name")), item["value"]) for item in results if isinstance(item.get("value"), dict))


def _marked(results: list[Cells]) -> list[Any]:
    found = [value for _, value in _results(results)]
    return [value for value in found if "start" in value] or [value for value in found if "text" in value]


def _verdicts(results: list[Cells]) -> Cells:
    """Each choice or star rating, under the name of the control that took it."""
    return {name: value[kind] for name, value in _results(results) for kind in ("choices", "rating") if kind in value}
