"""The counts, as the mapping that `--json` prints."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import combinations
from typing import Any

from qabandit.core.errors import UserError
from qabandit.core.records import Interaction
from qabandit.data_check.reach import Reach
from qabandit.data_check.sources import ReadingChoices, Source, read_sources
from qabandit.datasets.splitting import passage_key
from qabandit.recipe.draft import Draft
from qabandit.recipe.overrides import apply_overrides


def check_data(
    names: Sequence[str], overrides: Sequence[str] = (), model: str | None = None, as_logs: bool | None = None
) -> dict[str, Any]:
    """`names` are files, folders and domains. `as_logs` says what the files are, which by default their columns do."""
    options = apply_overrides({}, overrides)
    registry = Draft({"plugins": options.pop("plugins", [])}).registry()
    for_backbone, for_logs, for_data = (options.pop(key, {}) for key in ("backbone", "log", "dataset"))
    if not all(isinstance(block, dict) for block in (for_backbone, for_logs, for_data)):
        raise UserError("`backbone`, `log` and `dataset` take options here, as in backbone.max_answer_tokens=60.")
    if "blank" in options:
        for_data["blank"] = options.pop("blank")
    sources = read_sources(names, ReadingChoices(options, for_logs, for_data), as_logs, registry)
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
    times = [item.time for item in interactions if item.time]
    return {
        "ratings": {"right": right, "partly": ratings.total(), "wrong": wrong, "unrated": unrated},
        "corrections": sum(item.correction is not None for item in interactions),
        "with_alternatives": sum(bool(item.alternatives) for item in interactions),
        "documents": len({item.document["source"] for item in interactions if item.document}),
        "models": len({item.model for item in interactions if item.model}),
        "users": len({item.user for item in interactions if item.user}),
        "time": {"first": min(times, key=_instant), "last": max(times, key=_instant)} if times else None,
        "with_propensity": sum(item.propensity is not None for item in interactions),
        "in_several_places": sum(len(places or ()) > 1 for places in source.places),
    }


def _instant(time: str) -> datetime:
    parsed = datetime.fromisoformat(time)
    return parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)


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
