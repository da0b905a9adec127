"""A user's documents, ready to be searched."""

import logging
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from qabandit.core.errors import UserError
from qabandit.core.retriever import Retriever
from qabandit.reading.documents.folder import KINDS_READ, Document, Stamp, read_changed, survey
from qabandit.reading.documents.passages import Passage
from qabandit.registry.blocks import Block, resolve
from qabandit.retrievers.cache import Cache
from qabandit.retrievers.found import Found

PAUSE_SECONDS = 1.0
# In a large folder, the pause between two looks grows to this multiple of the time that a look takes.
PAUSE_MULTIPLE = 20

logger = logging.getLogger(__name__)


class _Index(NamedTuple):
    """The documents at one moment. It is replaced whole, so a search never sees half of a change."""

    documents: dict[str, Document]
    passages: list[Passage]
    retriever: Retriever[Any] | None


class Library:
    """The documents in a folder, or one file. Threads may share it.

    `leave_out` names files and folders inside it that are not documents, such as a server's own output.
    """

    def __init__(
        self, path: str | PathLike[str], retriever: Block | None = None, leave_out: Iterable[Path] = ()
    ) -> None:
        self.root = Path(path).expanduser().absolute()
        if not self.root.exists():
            raise UserError(f"There is no folder or file {path}.")
        self.block = retriever or resolve("retriever", "bm25")
        self._leave_out = {other.resolve() for other in leave_out}
        self._cache = Cache(self.root)
        self._updating = threading.Lock()
        self._index = _Index({}, [], None)
        self.refresh()
        if not len(self):
            raise UserError(f"{path} has no text to search. Documents are {KINDS_READ}.")

    def __len__(self) -> int:
        """The number of passages."""
        return len(self._index.passages)

    @property
    def files(self) -> int:
        """The number of files that have passages."""
        return sum(bool(document.passages) for document in self._index.documents.values())

    @property
    def problems(self) -> dict[str, str]:
        """What is wrong with each file that was skipped, or read only in part."""
        return {source: document.problem for source, document in self._index.documents.items() if document.problem}

    def find(self, text: str, id: str = "") -> Found:
        """The question with this text, about the passages that match it best."""
        _, passages, retriever = self._index
        best = retriever.search(text, retriever.options.passages) if retriever else []
        return Found.of(text, tuple(passages[position] for position in best), id)

    def refresh(self) -> None:
        """Take in the files that were added, changed or removed. Until it returns, `find` searches the old ones."""
        self._update(survey(self.root, self._leave_out))

    @contextmanager
    def following(self) -> Iterator[None]:
        """Refresh again and again, on a thread of its own."""
        done = threading.Event()
        threading.Thread(target=self._follow, args=(done,), name="library", daemon=True).start()
        try:
            yield
        finally:
            done.set()

    def _follow(self, done: threading.Event) -> None:
        pause, failure = PAUSE_SECONDS, None
        while not done.wait(pause):
            try:
                began = time.monotonic()
                stamps = survey(self.root, self._leave_out)
                pause = max(PAUSE_SECONDS, PAUSE_MULTIPLE * (time.monotonic() - began))
                self._update(stamps)
                failure = None
            except Exception as error:  # Answering goes on, and so does following.
                if str(error) != failure:
                    logger.warning(f"The index could not be updated, so answers come from the old one. {error}")
                pause, failure = 10 * PAUSE_SECONDS, str(error)

    def _update(self, stamps: dict[str, Stamp]) -> None:
        with self._updating:
            before = self._index.documents
            if stamps == _stamps(before):
                return
            with self._cache.held():
                known = before or self._cache.documents()
                documents = read_changed(self.root, stamps, known)
                if stamps != _stamps(known):
                    self._cache.replace_documents(documents)
                passages = _distinct(documents.values())
                texts = [passage.searched_text for passage in passages]
                self._index = _Index(documents, passages, self._cache.retriever(self.block, texts) if texts else None)
        for source, problem in self.problems.items():
            if source not in before or before[source].problem != problem:
                logger.warning(f"{source}: {problem}")


def _stamps(documents: dict[str, Document]) -> dict[str, Stamp]:
    return {source: document.stamp for source, document in documents.items()}


def _distinct(documents: Iterable[Document]) -> list[Passage]:
    """Each passage once, so that copies of a file do not fill all the places."""
    first: dict[tuple[str | None, str], Passage] = {}
    for document in documents:
        for passage in document.passages:
            first.setdefault((passage.heading, passage.text), passage)
    return list(first.values())
