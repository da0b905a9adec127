"""`qabandit ask`"""

import json
import os.path
import re
import sys
from dataclasses import asdict
from pathlib import Path
from shutil import get_terminal_size
from textwrap import fill, indent
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from qabandit.cli.arguments import Json, Model, Overrides

if TYPE_CHECKING:
    from qabandit.reader import Citation

Abstain = Annotated[
    bool | None,
    Option("--abstain/--no-abstain", help='Allow "no answer". By default as the model was saved, and otherwise off.'),
]

_LOOKS_LIKE_A_PATH = re.compile(
    r"""(\.{0,2}/|~/|[a-z]:\\)(\S+\ ){0,3}\S*   # It starts as one,
      | (\S+\ ){0,3}\S+\.(txt|text|md|rst|html?|json|csv|pdf|docx?)   # ends as a document's name,
      | [\w.-]+([/\\][\w.-]*)+ | [\w.-]+\.[a-z]{1,4}   # or is one word with a folder or a suffix.
    """,
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_LONGEST_PATH = 255
_MARGIN = " " * 7


def ask(
    question: Annotated[str, Argument(metavar="QUESTION", help="What to ask.")],
    model: Model,
    overrides: Overrides = None,
    context: Annotated[
        str | None, Option(metavar="TEXT_OR_FILE", help="The passage, a UTF-8 file, or - for standard input.")
    ] = None,
    docs: Annotated[
        Path | None, Option(metavar="PATH", help="Search this folder or file: text, Markdown, HTML, PDF or docx.")
    ] = None,
    top_k: Annotated[int, Option(metavar="K", min=1, help="How many answers to list.")] = 1,
    abstain: Abstain = None,
    as_json: Json = False,
) -> None:
    """Answer a question from a passage, or from your documents."""
    from qabandit.core.errors import UserError
    from qabandit.reader import Citation, Reader, checked_text

    if (context is None) == (docs is None):
        raise UserError("Give either --context, with the passage, or --docs, with documents to find it in.")
    checked_text("question", question)
    text = None if context is None else checked_text("passage", passage(context))
    predictions = Reader(model, *overrides or [], docs=docs, abstain=abstain).ask(question, text, top_k)
    if as_json:
        print(json.dumps([asdict(prediction) for prediction in predictions]))
        return
    for found in predictions:
        shown = " ".join(found.answer.split())
        if not found.answer:
            print(f"{found.probability:.3f}  (no answer)")
        elif isinstance(found, Citation):
            print(f"{found.probability:.3f}  {shown}")
            print(indent(_in_its_passage(found), _MARGIN))
        else:
            print(f"{found.probability:.3f}  {shown}  [{found.start}:{found.end}]")


def _in_its_passage(found: Citation) -> str:
    """The source, and below it the passage with the answer marked."""
    assert found.document
    source, heading, page = (found.document[key] for key in ("source", "heading", "page"))
    marked = f"{found.context[: found.start]}[[{found.answer}]]{found.context[found.end :]}"
    width = max(min(get_terminal_size().columns, 120) - len(_MARGIN), 40)
    quoted = [fill(line, width, initial_indent="| ", subsequent_indent="| ") for line in marked.splitlines()]
    return "\n".join([", ".join(filter(None, (source, page and f"page {page}", heading))), *quoted])


def passage(given: str) -> str:
    """The text itself, or a file's with its line ends as they are, so that offsets point into the file."""
    from qabandit.core.errors import UserError

    path = os.path.expanduser(given)  # noqa: PTH111  pathlib raises on text that cannot be a path.
    if given == "-" or os.path.exists(path):  # noqa: PTH110
        try:
            return (sys.stdin.buffer.read() if given == "-" else Path(path).read_bytes()).decode()
        except UnicodeDecodeError:
            raise UserError(f"--context {given} is not UTF-8 text. Save it as plain text in UTF-8.") from None
    if len(given) <= _LONGEST_PATH and _LOOKS_LIKE_A_PATH.fullmatch(given):
        raise UserError(f"There is no file {given}. If that is the passage itself, pipe it into `--context -`.")
    return given
