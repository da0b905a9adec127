"""Each run's recipe as flat settings, and which of them tell the runs apart."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath
from typing import Any

from qabandit.report.runs import Run
from qabandit.report.text import clipped, printable, short_names

Value = str | int | float | None
Settings = dict[str, Value]

DATASET, LOG, SOURCE, FEW_SHOT = "dataset", "log.paths", "warm_start.dataset", "warm_start.file"
MODEL, EXAMPLES, NOISE, LEARNER = "backbone.model", "warm_start.examples", "reward.flip", "learner"
CEILING = "supervised"

# The settings that name a study, in the order of a table's columns.
HEADINGS = {
    SOURCE: "Source",
    DATASET: "Domain",
    LOG: "Log",
    MODEL: "Model",
    FEW_SHOT: "Few-shot set",
    EXAMPLES: "Examples",
    "reward": "Reward",
    NOISE: "Noise",
    LEARNER: "Learner",
}
_OTHER_HEADINGS = {"learner.learning_rate": "Learning rate", "interactions": "Interactions"}
# They change how a run is carried out or recorded, not what it finds.
_INCIDENTAL = (
    *("checkpoint.", "report.", "trackers", "evaluation.every"),
    *("backbone.device", "backbone.chunk_tokens", "backbone.packed"),
)
# By default they follow the warm-start examples that a seed happens to draw.
_FITTED = ("backbone.abstain", "backbone.max_answer_tokens")
_DERIVED = ("learner.learning_rate", "warm_start.epochs", "warm_start.learning_rate", "interactions", *_FITTED)
_FINGERPRINTS = {"evaluation": DATASET, "log": LOG, "warm start": SOURCE}
_CONTENT = "data fingerprint"


def heading(key: str) -> str:
    return (HEADINGS | _OTHER_HEADINGS).get(key, printable(key))


def shown(key: str, value: Value) -> str:
    if value is None:
        return "none"
    if isinstance(value, str):
        return f"{value} (ceiling)" if (key, value) == (LEARNER, CEILING) else clipped(printable(value), 60)
    if key == NOISE:
        return f"{100 * value:g}%"
    if isinstance(value, int):
        return f"{value:,}"
    if key.endswith("learning_rate"):
        digits, exponent = f"{value:e}".split("e")
        return f"{float(digits):g}e{int(exponent)}"
    return f"{value:g}"


def described(settings: Mapping[str, Value], keys: Sequence[str]) -> str:
    """A label such as "nq, 64 examples, online"."""
    forms = {SOURCE: "from {}", EXAMPLES: "{} examples", NOISE: "{} noise", "learner.learning_rate": "rate {}"}
    forms = dict.fromkeys(HEADINGS, "{}") | forms | {"interactions": "{} interactions"}
    parts = [
        forms[key].format(shown(key, value)) if key in forms else f"{heading(key)} {shown(key, value)}"
        for key in keys
        if (value := settings.get(key)) is not None
    ]
    return ", ".join(parts) or ", ".join(f"no {heading(key).lower()}" for key in keys)


def settings_of(runs: Sequence[Run]) -> dict[Run, Settings]:
    swept = _swept(runs)
    found = {run: _flat(run.recipe or run.axes) for run in runs}
    for run, settings in found.items():
        for key in [key for key in settings if key.startswith(_INCIDENTAL) and key not in swept]:
            del settings[key]
        if settings.get(LOG):  # Real users rated it, whatever reward the recipe has by default.
            for key in [key for key in settings if key.startswith("reward")]:
                del settings[key]
        if run.recipe:
            settings.setdefault(MODEL, settings.get("backbone"))
            settings[_CONTENT] = " ".join(value[:4] for _, value in sorted(run.summary.fingerprints.items()))
    _shorten_paths(found)
    started = [run for run in runs if run.recipe]
    for run in runs:
        if run.sweep and not run.recipe:
            found[run] = _expected(run, found, [other for other in started if other.sweep == run.sweep])
    return found


def telling_keys(settings: Mapping[Run, Settings]) -> list[str]:
    """The columns of a comparison.

    A sweep's axes and the settings that name a study count whenever they vary. Any other counts only if it parts runs
    that the columns so far do not, so a default that merely follows the learner or the domain makes no column.
    """
    started = {run: found for run, found in settings.items() if run.recipe}
    named = [*HEADINGS]
    if any(found.get(SOURCE) or found.get(FEW_SHOT) for found in started.values()):
        named.remove(EXAMPLES)  # It may be just the size of that source.
    keys = [key for key in named if len({found.get(key) for found in started.values()}) > 1]
    keys += [key for key in _swept(list(settings)) if key not in keys and _swept_apart(settings, key)]
    others = dict.fromkeys(key for found in started.values() for key in found if key not in keys)
    for key in sorted(others, key=lambda key: (key == _CONTENT, key in _DERIVED, key != EXAMPLES)):
        if _parts_runs(started, keys, key):
            keys.append(key)
    order = [*HEADINGS, *keys]
    return sorted(keys, key=order.index)


def also_differing(settings: Sequence[Settings], keys: Sequence[str]) -> list[str]:
    """The settings that vary along with the columns, such as each learner's default learning rate."""
    every = dict.fromkeys(key for found in settings for key in found if key not in (*keys, _CONTENT))
    return [key for key in every if len({found[key] for found in settings if key in found}) > 1]


def _swept_apart(settings: Mapping[Run, Settings], key: str) -> bool:
    """A named variant may set a key that the other cells of its sweep leave at the default."""
    setting = [run for run in settings if key in _flat(run.axes)]
    sweeps = set() if key.startswith((*_INCIDENTAL, *_DERIVED)) else {run.sweep for run in setting}
    others = [run for run, found in settings.items() if run.sweep in sweeps and key in found]
    return len({settings[run].get(key) for run in setting + others}) > 1


def _parts_runs(settings: Mapping[Run, Settings], keys: Sequence[str], key: str) -> bool:
    alike: dict[object, set[Value]] = defaultdict(set)
    lengths: dict[object, list[int]] = defaultdict(list)
    for run, found in settings.items():
        group = tuple(map(found.get, keys))
        alike[group, run.seed if key in (*_FITTED, "interactions") else None].add(found.get(key))
        lengths[group].append(int(found.get("interactions") or 0))
    # A whole stream is a few questions shorter for a seed whose warm start has duplicates in it.
    unequal_streams = key == "interactions" and any(min(found) < 0.98 * max(found) for found in lengths.values())
    return unequal_streams or any(len(values) > 1 for values in alike.values())


def _swept(runs: Sequence[Run]) -> list[str]:
    return list(dict.fromkeys(key for run in runs for key in _flat(run.axes)))


def _expected(run: Run, settings: Mapping[Run, Settings], siblings: Sequence[Run]) -> Settings:
    """For a cell with no recipe: those of another seed, or else its axes over what its sweep has in common."""
    for sibling in siblings:
        if _flat(sibling.axes) == _flat(run.axes):
            return settings[sibling]
    first = settings[siblings[0]] if siblings else {}
    swept = _swept([run, *siblings])
    common = {key: value for key, value in first.items() if all(settings[s].get(key) == value for s in siblings)}
    return {key: value for key, value in common.items() if key not in swept} | settings[run]


def _flat(recipe: Mapping[str, Any]) -> Settings:
    """Dotted keys, the same for a whole recipe and for the part of one that a sweep sets."""
    flat = {key.removesuffix(".use"): value for key, value in _leaves(recipe) if key != "seed" and value is not None}
    for block in (DATASET, SOURCE):
        for option in ("path", "domain", "name"):
            if f"{block}.{option}" in flat:
                flat[block] = flat.pop(f"{block}.{option}")
                break
    if "reward" in flat:  # A noisy user is its judge with some noise, so that a plain judge is the noise study's 0%.
        if flat["reward"] == "noisy-user":
            flat["reward"] = "exact-match"
        flat = {NOISE: 0.0, "reward.silence": 0.0} | flat
    return {key.replace("reward.judge", "reward"): value for key, value in flat.items()}


def _leaves(mapping: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Value]]:
    for key, value in mapping.items():
        if isinstance(value, Mapping):
            yield from _leaves(value, f"{prefix}{key}.")
        elif isinstance(value, list):
            yield f"{prefix}{key}", " + ".join(map(str, value)) or None
        else:
            yield f"{prefix}{key}", str(value).lower() if isinstance(value, bool) else value


def _shorten_paths(settings: Mapping[Run, Settings]) -> None:
    spellings: dict[tuple[str, str], Value] = {}
    for run, found in settings.items():  # The same data, reached from two working directories, is one domain.
        for role, key in _FINGERPRINTS.items():
            if found.get(key) and (fingerprint := run.summary.fingerprints.get(role)):
                found[key] = spellings.setdefault((PurePath(str(found[key])).name, fingerprint), found[key])
    for keys in ((DATASET, SOURCE), (LOG,), (MODEL,), (FEW_SHOT,)):
        places = [
            (found, key, str(found[key]).split(" + ")) for found in settings.values() for key in keys if found.get(key)
        ]
        names = short_names(path for _, _, paths in places for path in paths)
        for found, key, paths in places:
            found[key] = " + ".join(names[path] for path in paths)
