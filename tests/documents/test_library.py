import os
import shutil
import threading
import time

import pytest

from qabandit.core.errors import UserError
from qabandit.core.records import NO_ANSWER, PASSAGE_BREAK, Answer, occurrences
from qabandit.reading.documents import folder as folders
from qabandit.reading.documents import text
from qabandit.registry.blocks import resolve
from qabandit.retrievers import library as libraries
from qabandit.retrievers.bm25 import Bm25
from qabandit.retrievers.library import Library

FILES = {
    "returns.md": "# Returns\nA refund takes five days.\n## Damage\nA broken parcel gets a refund at once.",
    "it/wifi.txt": "The network password is kept at the front desk.",
    "zh.txt": "退货期限是三十天。",
    "zh2.txt": "食堂中午十二点开门。",
}


def sources(library, question):
    return [passage.source for passage in library.find(question).passages]


def test_an_answer_in_the_joined_context_leads_to_its_document(library):
    found = library(FILES).find("When is a broken parcel refunded?", "7")
    context = found.question.context
    assert (found.question.id, found.question.text) == ("7", "When is a broken parcel refunded?")
    assert context.split(PASSAGE_BREAK) == [passage.text for passage in found.passages]
    assert context.startswith("A broken parcel")
    for passage in found.passages:
        (span,) = occurrences(passage.text, context)
        assert found.document(Answer(passage.text, span)) == passage.document
        assert found.passage_at(span.end - 1) == (passage, span.start)
    assert found.passages[0].document == {"source": "returns.md", "heading": "Returns > Damage", "page": None}
    assert found.document(NO_ANSWER) is None


@pytest.mark.parametrize(
    ("question", "source"),
    [("食堂几点开门", "zh2.txt"), ("退货期限多久", "zh.txt"), ("WIFI?", "it/wifi.txt"), ("pásswords", "it/wifi.txt")],
)
def test_matches_chinese_a_files_name_and_other_forms_of_a_word(library, question, source):
    assert sources(library(FILES), question)[0] == source


def test_a_question_that_matches_nothing_gets_no_passage(library):
    for question in ("zebra", "?", "\ud800"):
        found = library(FILES).find(question)
        assert (found.passages, found.question.context) == ((), "")


def test_copies_take_one_place_and_the_number_of_passages_is_an_option(library):
    files = FILES | {"z-copy.md": FILES["returns.md"]}
    assert sources(library(files), "refund") == ["returns.md"] * 2
    assert len(sources(library({}, retriever=resolve("retriever", {"use": "bm25", "passages": 1})), "refund")) == 1


def test_one_file_is_a_library(library, folder):
    library(FILES)
    assert sources(Library(folder / "it/wifi.txt"), "password") == ["wifi.txt"]


def test_a_restart_neither_reads_nor_indexes_and_a_change_reads_one_file(library, folder, monkeypatch):
    expected = library(FILES).find("refund")
    read, read_text = [], text.read_text
    monkeypatch.setattr(text, "read_text", lambda data, outline: read.append(data) or read_text(data, outline))
    with monkeypatch.context() as patch:
        patch.setattr(Bm25, "index", None)
        assert Library(folder).find("refund") == expected
    assert sources(library({"new.txt": "Parking is free."}), "parking") == ["new.txt"]
    assert read == [b"Parking is free."]


def test_a_change_that_keeps_size_and_date_is_seen(library, folder):
    opened, path = library({"a.txt": "Open on Monday."}), folder / "a.txt"
    before = path.stat()
    time.sleep(0.02)
    path.write_text("Open on Friday.")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    opened.refresh()
    assert opened.find("open").question.context == "Open on Friday."


def test_the_cache_is_private_and_forgets_a_deleted_file(library, folder, cache):
    def holds(word):
        return any(word in path.read_bytes() for path in cache.rglob("*") if path.is_file())

    opened = library(FILES)
    (own,) = (cache / "documents").iterdir()
    assert own.stat().st_mode & 0o077 == 0 and holds(b"password")
    (folder / "it/wifi.txt").unlink()
    opened.refresh()
    assert not holds(b"password") and not sources(opened, "password")
    shutil.rmtree(folder)
    opened.refresh()
    assert not holds(b"refund") and not sources(opened, "refund")


def test_a_damaged_cache_is_made_anew(library, cache):
    expected = library(FILES).find("refund")
    for path in [path for path in cache.rglob("*.*") if path.is_file()]:
        path.write_bytes(path.read_bytes()[:-9])
        assert library({}).find("refund") == expected


def test_following_answers_from_the_old_index_until_the_new_one_is_ready(library, folder, monkeypatch):
    monkeypatch.setattr(libraries, "PAUSE_SECONDS", 0.01)
    opened, indexing, may_finish, index = library(FILES), threading.Event(), threading.Event(), Bm25.index

    def slowly(self, passages):
        if not indexing.is_set():
            indexing.set()
            may_finish.wait(30)
            raise MemoryError("The first try fails.")
        index(self, passages)

    monkeypatch.setattr(Bm25, "index", slowly)
    with opened.following():
        (folder / "it/wifi.txt").rename(folder / "moved.txt")
        assert indexing.wait(30)
        assert sources(opened, "password") == ["it/wifi.txt"]
        may_finish.set()
        deadline = time.monotonic() + 30
        while sources(opened, "password") != ["moved.txt"]:
            assert time.monotonic() < deadline
            time.sleep(0.01)


def test_no_link_leads_out_of_the_folder(library, folder, tmp_path, caplog):
    (tmp_path / "private").mkdir()
    (tmp_path / "private/pay.txt").write_text("Salaries are secret.")
    (folder / "file.txt").symlink_to(tmp_path / "private/pay.txt")
    (folder / "folder").symlink_to(tmp_path / "private")
    (folder / "loop").symlink_to(folder)
    (folder / "inside.txt").symlink_to(".data/hours.txt")
    (folder / "gone.txt").symlink_to("nowhere.txt")
    os.mkfifo(folder / "pipe.txt")
    opened = library({".data/hours.txt": "Open at nine."})
    assert sources(opened, "salaries open") == ["inside.txt"]
    assert opened.problems.keys() == {"file.txt", "folder", "gone.txt", "pipe.txt"}
    assert "file.txt: Skipped, since it is a link that leads out of the folder." in caplog.messages


def test_what_is_no_document_is_passed_over_in_silence(library, folder):
    names = [".git/a.txt", "~$draft.docx", "logo.png", "node_modules/a/README.md", "models/status.html"]
    opened = library(dict.fromkeys(names, "Stray words.") | FILES, leave_out=[folder / "models"])
    assert (opened.files, opened.problems) == (len(FILES), {})


def test_a_skipped_file_is_named_at_every_start_but_not_at_every_change(library, folder, caplog):
    library(FILES | {"cut.pdf": "%PDF"})
    opened = library({})
    (folder / "new.txt").write_text("More.")
    opened.refresh()
    assert caplog.messages == ["cut.pdf: Skipped, since it is broken."] * 2


def test_refusals(library, folder, monkeypatch):
    with pytest.raises(UserError, match="There is no folder or file"):
        Library(folder / "missing")
    with pytest.raises(UserError, match="no text to search"):
        library({"logo.png": "x"})
    for limit, words in (("PASSAGES", "more than 2 passages"), ("FILES", "more than 2 documents")):
        monkeypatch.setattr(folders, limit, 2)
        with pytest.raises(UserError, match=words):
            library(FILES)
