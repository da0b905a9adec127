"""Work that the cells of a sweep do only once: a warm start, and the evaluation of its model."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event

from filelock import FileLock, Timeout

from qabandit.core.dataset import Split
from qabandit.core.errors import Interrupted
from qabandit.engine.material import Material
from qabandit.recipe.schema import Recipe


def weights_name(recipe: Recipe, material: Material) -> str:
    settings = recipe.model_dump(mode="json", include={"seed", "backbone", "warm_start"})
    return _digest(settings, Split(material.warm_start).fingerprint) + ".pt"


def scores_name(recipe: Recipe, material: Material) -> str:
    settings = recipe.evaluation.model_dump(mode="json", exclude={"every"})
    return _digest(weights_name(recipe, material), settings, material.fingerprints) + ".scores"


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


def _digest(*facts: object) -> str:
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:16]
