"""Each run's recipe as flat settings, which of them are columns, and how they read."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import PurePath
from typing import Any

import pandas as pd

from qabandit.report.runs import Run
from qabandit.report.text import clipped, printable, short_names

type Value = str | int | float | None

DATASET, LOG, SOURCE, FEW_SHOT = "dataset", "log.paths", "warm_start.dataset", "warm_start.file"
MODEL, EXAMPLES, NOISE, LEARNER = "backbone.model", "warm_start.examples", "reward.flip", "learner"
RATE, LENGTH, FINGERPRINT, CEILING = "learner.learning_rate", "interactions", "data fingerprint", "supervised"

_PLACES = [SOURCE, DATASET, LOG, MODEL, FEW_SHOT]
# The settings that name a study, in the order of a table's columns.
NAMING = [*_PLACES, EXAMPLES, "reward", NOISE, LEARNER]
_HEADINGS = {SOURCE: "Source", DATASET: "Domain", LOG: "Log", MODEL: "Model", FEW_SHOT: "Few-shot set"}
_HEADINGS |= {EXAMPLES: "Examples", NOISE: "Noise", RATE: "Learning rate"}
_PHRASES = {SOURCE: "from {}", EXAMPLES: "{} examples", NOISE: "{} noise", RATE: "rate {}", LENGTH: "{} interactions"}
# These change how a run is carried out or recorded, not what it finds.
_INCIDENTAL = re.compile(r"checkpoint\.|report\.|trackers|evaluation\.every|backbone\.(device|chunk_tokens|packed)")
# By default these follow the examples that a seed happens to draw.
_FITTED = ["backbone.abstain", "backbone.max_answer_tokens", LENGTH]
_DERIVED = [RATE, "warm_start.epochs", "warm_start.learning_rate", *_FITTED]


def heading(key: str) -> str:
    return _HEADINGS.get(key, key if "." in key else key.capitalize().replace("_", " "))


def shown(key: str, value: Value) -> str:
    if value is None or isinstance(value, str):
        return f"{value} (ceiling)" if (key, value) == (LEARNER, CEILING) else clipped(value or "none", 60)
    if key.endswith("learning_rate"):
        return re.sub(r"\.?0*e\+?(-?)0?", r"e\1", f"{value:e}")
    return f"{100 * value:g}%" if key == NOISE else format(value, "," if isinstance(value, int) else "g")


def described(settings: Mapping[str, Value], keys: Sequence[str]) -> str:
    """A label such as "nq, 64 examples, online"."""
    texts = {key: shown(key, settings[key]) for key in keys if settings.get(key) is not None}
    phrases = dict.fromkeys(NAMING, "{}") | _PHRASES
    parts = [phrases[key].format(text) if key in phrases else f"{heading(key)} {text}" for key, text in texts.items()]
    return ", ".join(parts) or ", ".join(f"no {heading(key).lower()}" for key in keys)


def swept(runs: Sequence[Run]) -> list[str]:
    return list(dict.fromkeys(key for run in runs for key in _flat(run.cell.settings)))


def columns(runs: Sequence[Run]) -> list[str]:
    """The settings that tell runs apart. One sweep lists its own. For other runs they are read off the recipes."""
    table = pd.DataFrame([run.settings for run in runs], dtype=object)
    told = [key for key in swept(runs) if key in table]
    one_sweep = runs[0].sweep and len({run.sweep for run in runs}) == 1
    # An axis may go by another name in the recipes, as `reward.judge` does.
    told_apart = len({tuple(map(run.settings.get, told)) for run in runs}) >= len({str(run.point) for run in runs})
    candidates = told if one_sweep and told_apart else list(table.columns)
    # The size of a source is no setting of its own, and nor are the epochs that go with a number of examples.
    sources = [key for key in (SOURCE, FEW_SHOT) if key in table]
    drawn = EXAMPLES in table and (not sources or table.groupby(sources, dropna=False)[EXAMPLES].nunique().max() > 1)
    telling = [key for key in NAMING if key != EXAMPLES or drawn]
    telling += [key for key in told if key != "warm_start.epochs"]
    if table[LENGTH].min() < 0.98 * table[LENGTH].max():  # Seeds alone differ by a few questions.
        telling.append(LENGTH)
    keys = [key for key in candidates if key in telling and table[key].nunique(dropna=key not in NAMING) > 1]
    # Any other key counts only if it parts runs that those do not, which a default that follows the learner never does.
    for key in sorted(candidates, key=lambda key: (key == FINGERPRINT, key in _DERIVED, key != EXAMPLES)):
        seeds = pd.Series([run.seed if key in _FITTED else 0 for run in runs])
        if table[key].groupby([seeds, *(table[known] for known in keys)], dropna=False).nunique(False).max() > 1:
            keys.append(key)
    return sorted(keys, key=[*NAMING, *keys].index)


def give_settings(runs: Sequence[Run], private: bool) -> None:
    """A cell that never began has only those of the grid."""
    spellings: dict[tuple[str, str], Value] = {}
    for run in runs:
        found, told = _flat(run.recipe or run.cell.settings), swept([run])
        found.setdefault(MODEL, found.get("backbone"))
        if run.summary.phases:
            found[DATASET] = ", then ".join(phase.name for phase in run.summary.phases)
        found[FINGERPRINT] = " ".join(value[:4] for _, value in sorted(run.summary.fingerprints.items()))
        # The same data, reached from two working directories, is one domain.
        for role, key in {"evaluation": DATASET, "log": LOG, "warm start": SOURCE}.items():
            if key in found and (fingerprint := run.summary.fingerprints.get(role)):
                found[key] = spellings.setdefault((PurePath(str(found[key])).name, fingerprint), found[key])
        unused = [key for key in found if _INCIDENTAL.match(key) or (key.startswith("reward") and LOG in found)]
        run.settings = {key: value for key, value in found.items() if key in told or key not in unused}
    texts = [(run, key, text) for run in runs for key, text in run.settings.items() if isinstance(text, str)]
    paths = {text: text.split(" + ") for _, key, text in texts if private or key in _PLACES}  # Any text may be one.
    names = short_names(chain(*paths.values()), private)
    for run, key, text in texts:
        run.settings[key] = printable(" + ".join(names[path] for path in paths[text]) if text in paths else text)


def _flat(recipe: Mapping[str, Any]) -> dict[str, Value]:
    """Dotted keys, the same for a whole recipe and for the part of one that a sweep sets."""
    # A block goes by its component's name, and a dataset by its place.
    flat = {re.sub(r"\.use$|(?<=dataset)\.(path|domain|name)$", "", key): value for key, value in _leaves(recipe)}
    if "reward" in flat:  # A noisy user is its judge with some noise, so that a plain judge is the noise study's 0%.
        judge = {"reward": "exact-match"} if flat["reward"] == "noisy-user" else {}
        flat = {NOISE: 0.0, "reward.silence": 0.0} | flat | judge
        flat = {key.replace("reward.judge", "reward") if judge else key: value for key, value in flat.items()}
    return {key: value for key, value in flat.items() if key != "seed"}


def _leaves(value: Any, key: str = "") -> Iterator[tuple[str, Value]]:
    if isinstance(value, list):
        value = " + ".join(value) or None if all(isinstance(item, str) for item in value) else dict(enumerate(value))
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _leaves(inner, f"{key}.{name}".removeprefix("."))
    elif value is not None:
        yield key, str(value).lower() if isinstance(value, bool) else value
