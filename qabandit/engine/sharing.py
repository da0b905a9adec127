"""Work that the cells of a sweep do only once: a warm start, and the first answers of its model."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import Event

from filelock import FileLock, Timeout

from qabandit.core.dataset import Split, fingerprint_of
from qabandit.core.errors import Interrupted
from qabandit.core.records import Question
from qabandit.engine.material import Material
from qabandit.recipe.schema import Recipe


def weights_name(recipe: Recipe, material: Material) -> str:
    settings = json.dumps(recipe.model_dump(mode="json", include={"seed", "backbone", "warm_start"}))
    start = material.fingerprints.get("model", "")
    return fingerprint_of([(settings, start, Split(material.warm_start).fingerprint)]) + ".pt"


def answers_name(recipe: Recipe, material: Material, questions: Sequence[Question]) -> str:
    asked = [(question.text, question.context) for question in questions]
    return fingerprint_of([(weights_name(recipe, material),), *asked]) + ".answers"


@contextmanager
def shared_file(cache: Path | None, name: str, stop: Event) -> Iterator[Path | None]:
    """A file that may not exist yet, or None outside a sweep. Other runs wait meanwhile, unless stopped."""
    if cache is None:
        yield None
        return
    cache.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock((cache / name).with_suffix(".lock")).acquire(cancel_check=stop.is_set)
    except Timeout:
        raise Interrupted("It was waiting for another run's warm start. Run it again to continue.") from None
    with held:
        yield cache / name
