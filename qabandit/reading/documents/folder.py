"""Find the documents in a folder, and read each by its suffix."""

import os
import pkgutil
import stat
from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass
from pathlib import Path

from qabandit.core.errors import UserError
from qabandit.reading.documents.passages import Outline, Passage, Unreadable

FILES = 100_000
PASSAGES = 500_000
FILE_BYTES = 200 * 2**20

KINDS_READ = "text, Markdown, HTML, PDF or docx files"
# Loaded on first use, since their libraries are an extra.
_READERS = {
    **dict.fromkeys((".txt", ".text", ".rst"), "text:read_text"),
    **dict.fromkeys((".md", ".markdown", ".mdx"), "markup:read_markdown"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "markup:read_html"),
    ".pdf": "pdf:read_pdf",
    ".docx": "word:read_docx",
}
# A user would expect these to be searched, so each is named. Pictures, code and the like are passed over.
_OTHER_DOCUMENTS = {".doc", ".rtf", ".odt", ".pages", ".epub", ".ppt", ".pptx", ".xls", ".xlsx", ".mht", ".mhtml"}
_IGNORED = (".", "~$", "__MACOSX", "node_modules")

type Stamp = tuple[int, ...] | str
"""What changes whenever a file does. For a file that is not to be opened, the reason."""


@dataclass(frozen=True, slots=True)
class Document:
    stamp: Stamp
    passages: tuple[Passage, ...] = ()
    problem: str | None = None


def survey(root: Path, leave_out: Set[Path] = frozenset()) -> dict[str, Stamp]:
    """Each document by its path within the folder, without opening any. `root` may be one file."""
    real = root.resolve()
    if not real.is_dir():
        return {_printable(root.name): _stamp(real, real, root.suffix)} if real.exists() else {}
    stamps: dict[str, Stamp] = {}
    for path, stamp in _walk(real, real, leave_out):
        source = path.relative_to(real).as_posix()
        stamps[_printable(source)] = stamp if source == _printable(source) else "its name is not plain UTF-8 text"
        if len(stamps) > FILES:
            raise UserError(f"{root} has more than {FILES:,} documents, which is the limit. Choose a part of it.")
    return dict(sorted(stamps.items()))


def read_changed(root: Path, stamps: Mapping[str, Stamp], known: Mapping[str, Document]) -> dict[str, Document]:
    """The documents of a survey. Those that are known and unchanged are not read again."""
    documents, passages = {}, 0
    for source, stamp in stamps.items():
        document = known.get(source)
        if document is None or document.stamp != stamp:
            document = _read(root / source if root.is_dir() else root, source, stamp)
        documents[source] = document
        passages += len(document.passages)
        if passages > PASSAGES:
            raise UserError(f"{root} has more than {PASSAGES:,} passages, which is the limit. Choose a part of it.")
    return documents


def _walk(folder: Path, root: Path, leave_out: Set[Path]) -> Iterator[tuple[Path, Stamp]]:
    try:
        entries = [entry for entry in os.scandir(folder) if not entry.name.startswith(_IGNORED)]
    except OSError as error:
        yield folder, f"it cannot be opened ({error.strerror})"
        return
    for entry in entries:
        path = Path(entry.path)
        if path in leave_out:
            continue
        if entry.is_symlink() or entry.is_junction():
            target = Path(os.path.realpath(path))
            if target.is_dir() and target.is_relative_to(root):  # Its files are met under their own names.
                continue
            if target.is_dir() or _is_document(path):
                yield path, _stamp(target, root, path.suffix)
        elif entry.is_dir():
            yield from _walk(path, root, leave_out)
        elif _is_document(path):
            yield path, _stamp(path, root, path.suffix)


def _is_document(path: Path) -> bool:
    return path.suffix.lower() in _READERS.keys() | _OTHER_DOCUMENTS


def _stamp(real: Path, root: Path, suffix: str) -> Stamp:
    if not real.is_relative_to(root):
        return "it is a link that leads out of the folder"
    if suffix.lower() not in _READERS:
        return f"only {KINDS_READ} are read"
    try:
        status = real.stat()
    except OSError as error:
        return f"it cannot be opened ({error.strerror})"
    if not stat.S_ISREG(status.st_mode):
        return "it is not a regular file"
    if status.st_size > FILE_BYTES:
        return f"it is larger than {FILE_BYTES // 2**20} MB, which is the limit"
    # A copy can keep a file's size and its time of modification, but not its time of change.
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _read(path: Path, source: str, stamp: Stamp) -> Document:
    if isinstance(stamp, str):
        return Document(stamp, problem=f"Skipped, since {stamp}.")
    try:
        read = pkgutil.resolve_name(f"{__package__}.{_READERS[path.suffix.lower()]}")
    except ImportError as error:
        raise UserError(f"Reading {source} needs {error.name}: pip install 'qabandit[docs]'") from None
    outline = Outline()
    try:
        read(path.read_bytes(), outline)
        if passages := outline.passages(source):
            return Document(stamp, tuple(passages), outline.problem)
        why = "it has no text"
    except Unreadable as error:
        why = str(error)
    except OSError as error:
        why = f"it cannot be opened ({error.strerror})"
    except Exception as error:  # Each library has errors of its own for a damaged file.
        why = f"it is broken ({type(error).__name__})"
    return Document(stamp, problem=f"Skipped, since {why}.")


def _printable(name: str) -> str:
    return "".join(
        "\ufffd" if character < " " or "\ud800" <= character <= "\udfff" else character for character in name
    )
