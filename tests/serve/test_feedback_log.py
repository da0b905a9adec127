import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Event

import httpx
import pytest

from qabandit.core.errors import UserError
from qabandit.core.records import Answer, Interaction, Question, Span
from qabandit.reading.logs import read_log
from qabandit.reading.options import LogOptions
from qabandit.runs.files import json_line, read_lines
from qabandit.serve.feedback_log import open_log


def shown(name, context="Zo\u00eb \U0001f600 left."):
    return Interaction(name, Question("q", "Who?", context), Answer(context[:3], Span(0, 3)), None, -1.0, 1.0)


def praised(row):
    return row | {"rating": 1.0}


def ratings(path):
    return {row.id: row.rating for row in read_log(LogOptions(paths=[path])).interactions}


@pytest.mark.parametrize("earlier", [[], ["a"]])
def test_a_line_torn_at_any_byte_loses_nothing_else(tmp_path, earlier):
    path, last = tmp_path / "log.jsonl", json_line(shown("torn").to_row())
    for cut in range(len(last)):
        path.write_bytes(b"".join(json_line(shown(name).to_row()) for name in earlier) + last[:cut])
        with open_log(path) as log:
            log.record(shown("new").to_row())
            assert all(log.revise(name, praised) for name in [*earlier, "new"])
        whole = {"torn": None} if cut == len(last) - 1 else {}
        assert {row["id"]: row["rating"] for row in read_lines(path)} == dict.fromkeys([*earlier, "new"], 1) | whole


@pytest.mark.parametrize(
    "content",
    [
        b"my notes",
        b"question,answer\nWho?,Ann\n",
        b'{"id": "1", "question": "Who?"}',
        b'{\n  "id": "1"\n}',
        b"\x1f\x8b\x08\x00",
        json_line(shown("a").to_row()).replace(b"\n", b"\r") * 2,
        json_line(shown("a").to_row()) + b'{"loss": 1}\n',
    ],
)
def test_another_kind_of_file_is_left_alone(tmp_path, content):
    (path := tmp_path / "log.jsonl").write_bytes(content)
    mode = path.stat().st_mode
    with pytest.raises(UserError, match="not a log"), open_log(path):
        pass
    assert (path.read_bytes(), path.stat().st_mode) == (content, mode)


@pytest.mark.parametrize("name", ["log.csv", "log.jsonl.gz", "interactions.jsonl", "."])
def test_unsuitable_names_are_refused(tmp_path, name):
    (tmp_path / "summary.json").write_text("{}")
    with pytest.raises(UserError, match="Name"), open_log(tmp_path / name):
        pass
    assert [path.name for path in tmp_path.iterdir()] == ["summary.json"]


@pytest.mark.parametrize("earlier", [None, b"", json_line(shown("a").to_row())])
def test_only_its_owner_can_read_a_new_or_an_older_log(tmp_path, earlier):
    path = tmp_path / "log.jsonl"
    if earlier is not None:
        path.write_bytes(earlier)
        path.chmod(0o644)
    with open_log(path):
        assert path.stat().st_mode & 0o777 == 0o600


def test_lines_swapped_in_place_do_not_swap_their_ratings(tmp_path):
    path, lines = tmp_path / "log.jsonl", [json_line(shown(name).to_row()) for name in "ab"]
    path.write_bytes(b"".join(lines))
    with open_log(path) as log:
        path.write_bytes(b"".join(reversed(lines)))
        with pytest.raises(OSError, match="changed"):
            log.revise("a", praised)
        assert log.revise("a", praised)
    assert ratings(path) == {"a": 1, "b": None}


def test_a_log_has_one_writer_under_any_name(tmp_path):
    (tmp_path / "link.jsonl").symlink_to(tmp_path / "log.jsonl")
    with open_log(tmp_path / "log.jsonl"), pytest.raises(UserError, match="Another"), open_log(tmp_path / "link.jsonl"):
        pass


def test_memory_does_not_hold_the_passages(tmp_path):
    path = tmp_path / "log.jsonl"
    path.write_bytes(b"".join(json_line(shown(str(n), f"{n} " * 10_000).to_row()) for n in range(200)))
    tracemalloc.start()
    with open_log(path) as log:
        assert log.revise("7", praised)
        _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < path.stat().st_size / 10


def test_eight_clients_lose_no_acknowledged_rating_to_kill_9(tmp_path, start_server):
    path, acknowledged, enough = tmp_path / "log.jsonl", {}, Event()
    process, address = start_server(path, "--explore", "0.2")
    asked = {"question": "Who left?", "context": "Zo\u00eb \U0001f600 left early. " * 200}
    late = httpx.post(f"{address}/api/answer", json=asked, trust_env=False).json()["id"]

    def use(number):
        with httpx.Client(base_url=address, timeout=60, trust_env=False) as client, suppress(httpx.TransportError):
            while True:
                name = client.post("/api/answer", json=asked).json()["id"]
                client.post("/api/rate", json={"id": name, "rating": number / 8}).raise_for_status()
                acknowledged[name] = number / 8
                if len(acknowledged) >= 200:
                    enough.set()

    with ThreadPoolExecutor(8) as pool:
        clients = pool.map(use, range(8))
        enough.wait(120)
        process.kill()
        list(clients)
    process.wait()
    assert len(acknowledged) >= 200
    assert acknowledged.items() <= ratings(path).items()

    _, address = start_server(path)
    httpx.post(f"{address}/api/rate", json={"id": late, "rating": 0.5}, trust_env=False).raise_for_status()
    assert (acknowledged | {late: 0.5}).items() <= ratings(path).items()
