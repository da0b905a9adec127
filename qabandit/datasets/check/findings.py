"""The counts, as the mapping that `--json` prints."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

from qabandit.core.errors import UserError
from qabandit.core.records import Interaction
from qabandit.datasets.check.reach import Reach
from qabandit.datasets.check.sources import Source, read_sources
from qabandit.datasets.splitting import passage_key
from qabandit.recipe.draft import Draft
from qabandit.recipe.overrides import apply_overrides


def check_data(arguments: Sequence[str], model: str | None = None, as_logs: bool | None = None) -> dict[str, Any]:
    """`arguments` are files, folders and domains, and key=value options."""
    names = [argument for argument in arguments if "=" not in argument or Path(argument).exists()]
    options = apply_overrides({}, (argument for argument in arguments if argument not in names))
    registry = Draft({"plugins": options.pop("plugins", [])}).registry()
    for_backbone, for_data = (options.pop(key, {}) for key in ("backbone", "dataset"))
    if not isinstance(for_backbone, dict) or not isinstance(for_data, dict):
        raise UserError("`backbone` and `dataset` take options here, as in backbone.max_answer_tokens=60.")
    sources = read_sources(names, options, for_data, as_logs, registry)
    reach = Reach(model, for_backbone, registry)
    described = [_describe(source, reach) for source in sources]
    totals = {key: sum(source[key] for source in described) for key in ("questions", "repaired", "skipped")}
    return totals | {"sources": described, "overlap": list(_overlap(sources)) if len(sources) > 1 else []}


def _describe(source: Source, reach: Reach) -> dict[str, Any]:
    passages = {question.context for question in source.questions}
    described = {
        "name": source.name,
        "kind": "labelled" if source.interactions is None else "log",
        "synthetic": source.synthetic,
        "questions": len(source.questions),
        "passages": len(passages),
        "no_answer": sum(places is None for places in source.places),
        "repaired": source.audit.repaired.total(),
        "skipped": source.audit.skipped.total(),
        "repairs": dict(source.audit.repaired.most_common()),
        "skips": dict(source.audit.skipped.most_common()),
        "characters": {
            "question": _spread(len(question.text) for question in source.questions),
            "passage": _spread(map(len, passages)),
            "answer": _spread(places[0].end - places[0].start for places in source.places if places),
        },
        "unreachable": reach.unreachable(source),
    }
    return described if source.interactions is None else described | _feedback(source, source.interactions)


def _feedback(source: Source, interactions: Sequence[Interaction]) -> dict[str, Any]:
    ratings = Counter(item.rating for item in interactions)
    right, wrong, unrated = (ratings.pop(rating, 0) for rating in (1.0, 0.0, None))
    return {
        "ratings": {"right": right, "partly": ratings.total(), "wrong": wrong, "unrated": unrated},
        "with_propensity": sum(item.propensity is not None for item in interactions),
        "in_several_places": sum(len(places or ()) > 1 for places in source.places),
    }


def _spread(lengths: Iterable[int]) -> dict[str, int]:
    ordered = sorted(lengths) or [0]
    return {"median": ordered[len(ordered) // 2], "p95": ordered[len(ordered) * 95 // 100], "max": ordered[-1]}


def _overlap(sources: Sequence[Source]) -> Iterator[dict[str, Any]]:
    """For each pair, how many of the second's questions and passages the first has too."""
    digests = [Counter(question.digest for question in source.questions) for source in sources]
    passages = [set(map(passage_key, {question.context for question in source.questions})) for source in sources]
    for first, second in combinations(range(len(sources)), 2):
        yield {
            "first": sources[first].name,
            "second": sources[second].name,
            "questions": sum(count for digest, count in digests[second].items() if digest in digests[first]),
            "passages": len(passages[first] & passages[second]),
        }
