"""`mrqa` against a loopback server, and `hub` against local files in the hub's layout."""

import gzip
import hashlib
import json
import socket
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import datasets
import huggingface_hub
import pandas
import pytest

from qabandit.core.errors import UserError
from qabandit.datasets import download, mrqa
from qabandit.datasets.hub import Hub
from qabandit.datasets.options import HubOptions, MrqaOptions

pytestmark = pytest.mark.usefixtures("cache")

DETECTED = [{"text": "Bo", "char_spans": [[4, 5]]}]
QUESTION = {"qid": "a", "question": "Who?", "answers": ["Bo"], "detected_answers": DETECTED}
FILE = gzip.compress(f'{{"header": {{}}}}\n{json.dumps({"context": "Ask Bo", "qas": [QUESTION]})}\n'.encode())


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(download, "FIRST_PAUSE_SECONDS", 0)


@pytest.fixture
def unused_port():
    """A port of our own on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture
def newsqa(server, write, monkeypatch):
    md5 = hashlib.md5(FILE).hexdigest()
    monkeypatch.setitem(mrqa.FILES, "newsqa", ("NewsQA", md5, md5))
    write("site/dev/NewsQA.jsonl.gz", FILE)
    return mrqa.Mrqa(MrqaOptions(domain="newsqa", base_url=server.url))


def test_only_the_part_asked_for_is_downloaded_and_only_once(newsqa, server):
    with ThreadPoolExecutor(4) as pool:
        splits = list(pool.map(newsqa.load, ["dev", "test", "dev", "dev"]))
    assert {split.examples[0].gold.spans for split in splits} == {((4, 6),)}
    assert server.asked == ["/dev/NewsQA.jsonl.gz"]


def test_a_damaged_download_is_not_kept(newsqa, write, cache):
    write("site/train/NewsQA.jsonl.gz", FILE[:-1])
    with pytest.raises(UserError, match="its MD5 is"):
        newsqa.load("train")
    assert not [path for path in cache.rglob("*.gz*") if path.suffix != ".lock"]
    write("site/train/NewsQA.jsonl.gz", FILE)
    assert len(newsqa.load("train").examples) == 1


def sending(end, stall=False):
    """Promise the rest of the file from where the client asks, and stop at `end`."""

    def respond(handler):
        start = int(handler.headers.get("Range", "bytes=0-")[6:-1])
        handler.server.starts.append(start)
        handler.send_response(206 if start else 200)
        handler.send_header("Content-Length", len(FILE) - start)
        handler.end_headers()
        handler.wfile.write(FILE[start:end])
        if stall:
            handler.rfile.read()  # Until the client gives up.

    return respond


def test_a_download_goes_on_from_where_it_stalled_or_broke(newsqa, server, monkeypatch):
    monkeypatch.setattr(download, "TIMEOUT_SECONDS", 1)
    server.starts = []
    server.mishaps += [sending(30, stall=True), lambda handler: handler.send_error(503), sending(70), sending(None)]
    assert len(newsqa.load("dev").examples) == 1
    assert server.starts == [0, 30, 70]


def test_a_server_that_cannot_resume_sends_the_file_again(newsqa, server):
    server.starts = []
    server.mishaps.append(sending(30))
    assert len(newsqa.load("dev").examples) == 1
    assert len(server.asked) == 2


def test_a_mirror_may_be_a_folder(newsqa, tmp_path):
    assert mrqa.Mrqa(MrqaOptions(domain="newsqa", base_url=(tmp_path / "site").as_uri())).load("dev").examples


def test_a_damaged_cache_says_what_to_delete(newsqa, write):
    write("cache/mrqa/dev/NewsQA.jsonl.gz", FILE[:-9])
    with pytest.raises(UserError, match="Delete it"):
        newsqa.load("dev")


def test_a_missing_file_and_no_network(newsqa, server, unused_port):
    for source in (newsqa, mrqa.Mrqa(MrqaOptions(domain="nq", base_url=f"http://127.0.0.1:{unused_port}"))):
        with pytest.raises(UserError, match="cannot be downloaded"):
            source.load("train")
    assert len(server.asked) == 1


@pytest.fixture
def repository(write, tmp_path, monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "datasets")
    detected = {"text": ["Bo"], "char_spans": [{"start": [4], "end": [5]}]}
    for split in ("train", "validation"):
        rows = [
            QUESTION | {"qid": f"{split}{n}", "subset": subset, "context": f"Ask Bo {n}", "detected_answers": detected}
            for n, subset in enumerate(["NewsQA", "SQuAD", "NewsQA"])
        ]
        write(f"repository/data/{split}-00000-of-00001.parquet", pandas.DataFrame(rows).to_parquet())
    return str(tmp_path / "repository")


def ids(part, **options):
    return [example.question.id for example in Hub(HubOptions(**options)).load(part).examples]


def test_hub_splits_and_filter(repository):
    assert ids("train", name=repository, filter={"subset": "NewsQA"}) == ["train0", "train2"]
    assert ids("dev", name=repository, filter={"subset": "SQuAD"}) == ["validation1"]
    halves = [ids(part, name=repository, splits={"dev": "train"}) for part in ("train", "dev")]
    assert sorted(halves[0] + halves[1]) == ["train0", "train1", "train2"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"filter": {"subset": "NewsQa"}}, "Did you mean 'NewsQA'"),
        ({"filter": {"subsets": "NewsQA"}}, "Did you mean 'subset'"),
        ({"splits": {"dev": "validate"}}, "Did you mean 'validation'"),
    ],
)
def test_hub_mistakes(repository, options, message):
    with pytest.raises(UserError, match=message):
        ids("dev", name=repository, **options)


def test_hub_rows_are_kept_for_runs_without_a_network(repository, unused_port, monkeypatch):
    load, unreachable = datasets.load_dataset, huggingface_hub.HfApi(endpoint=f"http://127.0.0.1:{unused_port}")
    with monkeypatch.context() as online:
        online.setattr(huggingface_hub, "HfApi", lambda: SimpleNamespace(dataset_info=lambda *_, **__: None))
        online.setattr(datasets, "load_dataset", lambda *_, **__: load(repository, streaming=True))
        fetched = ids("dev", name="owner/name")
    monkeypatch.setattr(huggingface_hub, "HfApi", lambda: unreachable)
    assert ids("dev", name="owner/name") == fetched == ["validation0", "validation1", "validation2"]
    with pytest.raises(UserError, match="Check its name and the network"):
        ids("train", name="owner/name")
