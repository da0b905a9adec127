import json
import os
import socket
from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from random import Random

import pytest
from typer.testing import CliRunner

from qabandit import Reader, UserError, cli
from qabandit.core.records import PASSAGE_BREAK
from qabandit.models.opening import open_model
from qabandit.reader import checked_question
from qabandit.reading.logs import read_log
from qabandit.reading.options import LogOptions
from qabandit.runs.files import read_lines
from qabandit.serve.access import Access
from qabandit.serve.app import LARGEST_REQUEST_BYTES
from qabandit.serve.exploration import choose

ASKED = {"question": "Who built the bridge?", "context": "\U0001f600 The bridge was built by Ann Lee."}
TOKEN = "a-token-for-these-tests"
JSON = {"content-type": "application/json"}


def logged(path):
    return read_log(LogOptions(paths=[path])).interactions


def test_an_answer_is_the_readers_and_its_latest_rating_counts(connect, path):
    client = connect()
    first, second = (client.post("/api/answer", json=ASKED).json() for _ in range(2))
    [best] = Reader("lexical").ask(**ASKED)
    assert (first["answer"], first["start"], first["end"]) == (best.answer, best.start, best.end)
    assert first["probability"] == pytest.approx(best.probability)
    for shown, rating in [(second, 1), (first, 1), (first, 0.5), (first, 0.5), (second, None)]:
        assert client.post("/api/rate", json={"id": shown["id"], "rating": rating}).status_code == 200
    assert [(row.id, row.rating, row.propensity) for row in logged(path)] == [
        (first["id"], 0.5, 1),
        (second["id"], None, 1),
    ]
    assert len(path.read_bytes().splitlines()) == 6


def test_a_rating_is_synced_before_it_is_acknowledged(connect, path, monkeypatch):
    client, synced = connect(), []
    rating = {"id": client.post("/api/answer", json=ASKED).json()["id"], "rating": 1}

    def fail(_):
        synced.append(logged(path)[0].rating)
        raise OSError("Input/output error")

    monkeypatch.setattr(os, "fsync", fail)
    assert [client.post("/api/rate", json=rating).status_code for _ in range(2)] == [503, 503]
    assert synced == [1, 1]


@pytest.mark.parametrize("how", ["emptied", "cut", "renamed", "renamed and made anew", "deleted"])
def test_a_rating_never_lands_on_another_answer_after_a_rotation(connect, path, how):
    client = connect()
    old = client.post("/api/answer", json=ASKED).json()["id"]
    match how:
        case "emptied" | "cut":
            os.truncate(path, 0 if how == "emptied" else 100)
        case "deleted":
            path.unlink()
        case _:
            path.rename(path.with_suffix(".1"))
            if "anew" in how:
                path.touch(0o644)
    new = client.post("/api/answer", json=ASKED).json()["id"]
    assert client.post("/api/rate", json={"id": old, "rating": 0}).status_code == 404
    assert client.post("/api/rate", json={"id": new, "rating": 1}).status_code == 200
    assert [(row["id"], row["rating"]) for row in read_lines(path)] == [(new, None), (new, 1)]
    assert path.stat().st_mode & 0o077 == 0


def test_a_foreign_file_put_in_the_logs_place_is_left_alone(connect, path):
    client = connect()
    path.write_text("my notes\n")
    assert [client.post("/api/answer", json=ASKED).status_code for _ in range(2)] == [503, 503]
    assert path.read_text() == "my notes\n"
    path.unlink()
    assert client.post("/api/answer", json=ASKED).status_code == 200


def test_the_log_says_who_asked_when_and_which_model_answered(connect, path):
    reply = connect().post("/api/answer", json=ASKED | {"user": "ann"}).json()
    [row] = read_lines(path)
    assert (reply["context"], reply["document"], reply["model"]) == (ASKED["context"], None, "lexical")
    assert (row["user"], row["model"]) == ("ann", "lexical")
    assert timedelta(0) <= datetime.now(UTC) - datetime.fromisoformat(row["time"]) < timedelta(minutes=5)
    # They are only on offer. In the log they would count as seen and rejected.
    assert reply["alternatives"]
    assert "alternatives" not in row


def test_each_rating_replaces_the_correction_before_it(connect, path):
    client = connect()
    reply = client.post("/api/answer", json=ASKED | {"user": "ann"}).json()
    [unrated], other = read_lines(path), reply["alternatives"][0]
    bridge, nothing = {"answer": "bridge", "start": 6, "end": 12}, {"answer": "", "start": None, "end": None}
    for said, stored in [
        ({"rating": 0.5, "correction": {"start": 5, "end": 13}}, {"rating": 0.5, "correction": bridge}),
        ({"correction": {"start": None, "end": None}}, {"rating": 0, "correction": nothing}),
        ({"correction": other, "alternatives": [other]}, {"rating": 0, "correction": other, "alternatives": [other]}),
        ({"rating": None}, {}),
    ]:
        client.post("/api/rate", json={"id": reply["id"], **said}).raise_for_status()
        assert list(read_lines(path))[-1] == unrated | stored


@pytest.mark.parametrize(("start", "end"), [(0, 99), (-1, 2), (2, 2), (None, 2), (3, 4), (0, 12), (True, 2), (0.5, 2)])
def test_a_correction_is_text_of_one_passage(connect, path, start, end):
    client = connect()
    name = client.post("/api/answer", json=ASKED | {"context": f"Ann Lee{PASSAGE_BREAK}left."}).json()["id"]
    assert client.post("/api/rate", json={"id": name, "correction": {"start": start, "end": end}}).status_code == 422
    assert len(list(read_lines(path))) == 1


@pytest.mark.parametrize(
    ("route", "body", "status"),
    [
        ("rate", '{"id": "unknown", "rating": 1}', 404),
        ("rate", '{"id": "x", "rating": 2}', 422),
        ("rate", '{"id": "x", "rating": NaN}', 422),
        ("rate", '{"id": "x"}', 422),
        ("answer", '{"question": " ", "context": "Text."}', 422),
        ("answer", '{"question": "Who?", "context": "Half \\ud83d"}', 422),
        ("answer", '{"question": "Who?", "context": "Text.", "\\ud83d": 1}', 422),
        ("answer", '{"question": ', 422),
        ("answer", '{"question": "Who?"}', 422),
        ("answer", '{"question": "Who?", "context": "Text.", "user": ""}', 422),
        ("answer", "[]", 422),
    ],
)
def test_a_bad_request_gets_a_sentence_and_is_not_logged(connect, path, route, body, status):
    reply = connect().post(f"/api/{route}", content=body, headers=JSON)
    assert (reply.status_code, type(reply.json()["detail"]), path.read_bytes()) == (status, str, b"")


def test_a_large_request_is_refused_with_or_without_a_length(connect):
    body = json.dumps(ASKED | {"context": "a" * LARGEST_REQUEST_BYTES}).encode()
    for content in (body, iter([body])):
        assert connect().post("/api/answer", content=content, headers=JSON).status_code == 413


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"origin": "http://localhost:8000", "sec-fetch-site": "same-origin"}, 200),
        ({"host": "[::1]:8000"}, 200),
        ({"origin": "https://other.example"}, 403),
        ({"origin": "http://localhost:3000"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "cross-site"}, 403),
        ({"host": "rebound.example:8000", "origin": "http://rebound.example:8000"}, 400),
        ({"content-type": "text/plain"}, 422),
    ],
)
def test_other_sites_pages_are_refused(connect, path, headers, status):
    reply = connect().post("/api/answer", content=json.dumps(ASKED), headers=JSON | headers)
    assert (reply.status_code, bool(path.read_bytes())) == (status, status == 200)


def test_with_a_token_any_name_works_and_the_api_needs_it(connect):
    client = connect(access=Access("0.0.0.0", TOKEN))
    assert "default-src 'none'" in client.get("/").headers["content-security-policy"]
    for given, status in [("", 401), (f"Bearer {TOKEN}x", 401), (b"Bearer \xe9", 401), (f"Bearer {TOKEN}", 200)]:
        reply = client.post("/api/answer", json=ASKED, headers={"host": "qa.example", "authorization": given})
        assert reply.status_code == status
    assert client.post("/api/rate", json={"id": reply.json()["id"], "rating": 1}).status_code == 401


@pytest.mark.parametrize(
    ("host", "token"), [("0.0.0.0", None), ("::", None), ("", None), ("qa", None), ("::1", "short")]
)
def test_other_addresses_need_a_good_token(host, token):
    with pytest.raises(UserError, match="QABANDIT_TOKEN"):
        Access(host, token)


def test_the_command_explains_mistakes(path, monkeypatch):
    def refused(message, *options):
        with pytest.raises(UserError, match=message):
            CliRunner().invoke(
                cli.app, ["serve", "--model", "lexical", "--log", str(path), *options], catch_exceptions=False
            )

    refused("--explore", "--explore", "1")
    refused("token", "--token", "short")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refused("Cannot listen", "--port", str(taken.getsockname()[1]))
    monkeypatch.setattr("qabandit.cli.serve.find_spec", lambda _: None)
    refused("serve extra")
    assert not path.exists()


def test_each_answer_is_shown_as_often_as_its_propensity_says():
    rng, question = Random(0), checked_question("Who?", "Ann Lee left")
    [choices] = open_model("lexical", ["backbone.abstain=true"]).read(
        [question], lambda spans: [[choose(spans, 0.4, rng) for _ in range(4000)]]
    )
    counts = Counter(choices)
    assert len(counts) == 7
    assert sum(choice.propensity for choice in counts) == pytest.approx(1)
    assert all(count / 4000 == pytest.approx(choice.propensity, abs=0.02) for choice, count in counts.items())


def test_exploring_logs_the_propensity_and_a_lone_answer_has_one(connect, path):
    client = connect(explore=0.5)
    replies = [client.post("/api/answer", json=ASKED | {"context": text}).json() for text in ("Ann Lee left", "Ann")]
    assert [row.propensity for row in logged(path)] == [reply["propensity"] for reply in replies]
    assert replies[0]["propensity"] <= 0.5
    assert replies[1]["propensity"] == 1


def test_in_a_trial_each_answer_is_still_shown_as_often_as_its_propensity_says():
    rng, question = Random(0), checked_question("Who?", "Ann Lee left")
    [spans] = open_model("lexical").read([question], lambda spans: [spans])
    (best, _), (second, _) = spans.top(2)[0]
    rival = replace(spans, log_probs=spans.log_probs.clone())
    rival.log_probs[0, second] = 0
    choices = [choose(spans, 0.4, rng, rival) for _ in range(4000)]
    for answer, count in Counter(choice.answer for choice in choices).items():
        propensities = [choice.propensity for choice in choices if choice.answer == answer]
        assert max(propensities) - min(propensities) < 1e-6
        assert count / 4000 == pytest.approx(propensities[0], abs=0.02)
    tossed = Counter((choice.answer, choice.by_challenger) for choice in choices if choice.tossed)
    even = pytest.approx(1200, abs=90)
    assert tossed == {(spans.answer(0, best), False): even, (spans.answer(0, second), True): even}
    assert choose(spans, 0, rng, spans)[2:] == (1, False, False)


def test_with_documents_a_question_needs_no_passage(connect, path, tmp_path):
    (tmp_path / "bridges.md").write_text("# Bridges\n\nThe bridge was built by Ann Lee.\n")
    (tmp_path / "towers.md").write_text("# Towers\n\nThe tower by the bridge fell in 1901.\n")
    client = connect("retrieval.passages=2", docs=tmp_path)
    reply = client.post("/api/answer", json={"question": "Who built the bridge?"}).json()
    assert reply["context"][reply["start"] : reply["end"]] == reply["answer"] == "Ann Lee"
    assert (reply["document"]["source"], reply["context"].count(PASSAGE_BREAK)) == ("bridges.md", 1)
    assert client.post("/api/answer", json={"question": "Xylophones?"}).status_code == 422
    [row] = read_lines(path)
    assert (row["context"], row["document"]) == (reply["context"], reply["document"])
    assert client.post("/api/answer", json=ASKED).json()["document"] is None
    assert client.get("/api/status").json()["documents"] == {"files": 2, "passages": 2, "problems": {}}


@pytest.mark.parametrize(
    ("override", "improve", "message"),
    [
        ("improve.every=50", False, "without --improve"),
        ("learner.epochs=3", False, "without --improve"),
        ("retrieval.passages=2", False, "without --docs"),
        ("improve.evry=50", True, "Did you mean 'every'"),
        ("learner.epoch=3", True, "Did you mean 'epochs'"),
        ("backbone.model=other", True, "only --model"),
    ],
)
def test_a_mistaken_option_is_refused_at_the_start(connect, tmp_path, override, improve, message):
    with pytest.raises(UserError, match=message):
        connect(override, improve=tmp_path / "models" if improve else None)
    assert not (tmp_path / "models").exists()
