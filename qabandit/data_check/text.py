"""The findings, for a person to read."""

from collections.abc import Iterator, Mapping
from typing import Any


def as_text(findings: Mapping[str, Any]) -> str:
    blocks = ["\n".join(_source(source)) for source in findings["sources"]]
    shared = [
        f"  {pair['second']} has {pair['questions']:,} questions and {pair['passages']:,} passages "
        f"that are also in {pair['first']}"
        for pair in findings["overlap"]
        if pair["passages"]
    ]
    if findings["overlap"]:
        blocks.append("\n".join(["Overlap:", *shared]) if shared else "Overlap: none.")
    if any(source["unreachable"]["estimated"] for source in findings["sources"]):
        blocks.append("Token counts are estimated. Add --model to count them with its tokenizer.")
    return "\n\n".join(blocks)


def _source(source: Mapping[str, Any]) -> Iterator[str]:
    log = source["kind"] == "log"
    kind = "feedback log" if log else "synthetic labelled data" if source["synthetic"] else "labelled data"
    yield f"{source['name']}: {kind}"
    yield _line("questions", f"{source['questions']:,} usable, on {source['passages']:,} passages")
    yield _line("no answer" if log else "unanswerable", f"{source['no_answer']:,}")
    if log:
        yield _line("ratings", ", ".join(f"{count:,} {name}" for name, count in source["ratings"].items()))
        yield _line("corrections", f"{source['corrections']:,}")
        yield from _circumstances(source)
        yield _line("propensities", f"{source['with_propensity']:,} known")
        yield _line("ambiguous", f"{source['in_several_places']:,} answers have no offset and occur more than once")
    for total, reasons in (("repaired", "repairs"), ("skipped", "skips")):
        yield _line(total, f"{source[total]:,}")
        yield from (_line("", f"{count:,}: {reason}") for reason, count in source[reasons].items())
    for name, size in source["characters"].items():
        lengths = f"median {size['median']:,}, 95% within {size['p95']:,}, longest {size['max']:,} characters"
        yield _line(f"{name} length", lengths)
    reach = source["unreachable"]
    yield _line(
        "unreachable",
        f"{'about ' if reach['estimated'] else ''}{reach['share']:.1%} of answers: {reach['too_long']:,} over "
        f"{reach['max_answer_tokens']} tokens, {reach['inside_a_word']:,} inside a word, "
        f"{reach['not_located']:,} not located",
    )
    if reach["too_long"]:
        longest = reach["longest_answer_tokens"]
        yield _line("", f"the longest needs {longest:,}; backbone.max_answer_tokens sets the limit")


def _circumstances(log: Mapping[str, Any]) -> Iterator[str]:
    """Only what the log records."""
    if log["with_alternatives"]:
        yield _line("alternatives", f"shown with {log['with_alternatives']:,} answers")
    yield from (_line(name, f"{log[name]:,}") for name in ("documents", "models", "users") if log[name])
    if log["time"]:
        yield _line("time", f"{log['time']['first']} to {log['time']['last']}")


def _line(label: str, value: str) -> str:
    return f"  {label:<17}{value}"
