"""What a library keeps between starts: each file's passages, and the retriever's index of them."""

import hashlib
import json
import logging
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock
from pydantic import TypeAdapter

from qabandit.core.cache import cache_folder, writing_to_cache
from qabandit.core.dataset import fingerprint_of
from qabandit.core.retriever import Retriever
from qabandit.reading.documents.folder import Document
from qabandit.registry.blocks import Block

FORMAT = 1
"""Raise it when reading, cutting or `bm25` changes, and every cache is made anew."""

_DOCUMENTS = TypeAdapter(dict[str, Document])


class Cache:
    """A folder that only its owner can open, since it holds the documents' text. Anything damaged is made anew."""

    def __init__(self, root: Path) -> None:
        self.folder = cache_folder() / "documents" / hashlib.sha256(os.fsencode(root)).hexdigest()[:16]
        self.listing = self.folder / f"passages-{FORMAT}.json"

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep other processes out. The methods below need this."""
        with writing_to_cache(self.folder):
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(self.folder / "lock"):
                yield

    def documents(self) -> dict[str, Document]:
        try:
            return _DOCUMENTS.validate_json(self.listing.read_bytes())
        except FileNotFoundError, ValueError:
            return {}

    def replace_documents(self, documents: dict[str, Document]) -> None:
        """Also drops every index, so that no word of a deleted document stays behind."""
        for index in self.folder.glob("index-*"):
            shutil.rmtree(index)
        self.listing.write_bytes(_DOCUMENTS.dump_json(documents))

    def retriever(self, block: Block, passages: Sequence[str]) -> Retriever[Any]:
        """A retriever that is ready to search these passages."""
        settings = {name: value for name, value in block.to_mapping().items() if name != "passages"}
        key = [str(FORMAT), block.entry.version, json.dumps(settings)]
        folder = self.folder / f"index-{fingerprint_of([key, *([passage] for passage in passages)])}"
        retriever: Retriever[Any] = block.build()
        if folder.exists():
            try:
                retriever.restore(folder, passages)
                return retriever
            except Exception as error:  # A plugin's files may fail in any way.
                logging.getLogger(__name__).warning(f"The cached index is damaged ({error}), so it is made anew.")
                shutil.rmtree(folder)
        retriever.index(passages)
        partial = self.folder / "index-partial"
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir()
        retriever.save(partial)
        partial.rename(folder)
        return retriever
