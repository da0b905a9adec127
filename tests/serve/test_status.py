import subprocess
import sys

import pytest
from prometheus_client.parser import text_string_to_metric_families

from qabandit.core.errors import UserError
from qabandit.core.records import Answer, Interaction, Question, Span
from qabandit.runs.files import json_line
from qabandit.serve.access import Access
from qabandit.serve.status_page import write_log_report

TOKEN = "a-token-for-these-tests"
HARD = "Who <b>left</b>?"
RATED = [
    (HARD, 0.0, "a", "2027-01-01T09:00:00+00:00"),
    ("who <b>LEFT</b>", 0.0, "a", "2027-01-01T09:30:00+00:00"),
    ("Who came?", 0.0, "a", "2027-01-02T00:30:00+02:00"),
    ("Who sang?", None, "b", "2027-01-20T09:00:00+00:00"),
    (HARD, 1.0, "b", "2027-01-20T10:00:00+00:00"),
    ("Who ran?", 0.5, None, None),
]


@pytest.fixture(autouse=True)
def log(path):
    rows = [
        Interaction(
            f"id{n}", Question("q", text, "Ann left."), Answer("Ann", Span(0, 3)), rating, model=model, time=time
        )
        for n, (text, rating, model, time) in enumerate(RATED)
    ]
    path.write_bytes(b"".join(json_line(row.to_row()) for row in rows))


def test_the_status_has_ratings_by_model_and_time_and_the_hardest_questions(connect):
    status = connect().get("/api/status").json()
    assert (status["model"], status["answers"], status["ratings"]) == ("lexical", 6, 5)
    assert [(row["model"], row["ratings"], row["mean_rating"]) for row in status["models"]] == [
        ("a", 3, 0),
        ("b", 1, 1),
        ("unnamed", 1, 0.5),
    ]
    assert [(row["start"][:10], row["answers"]) for row in status["over_time"]] == [
        ("2027-01-01", 3),
        ("2027-01-20", 2),
    ]
    assert status["most_wrong"] == [
        {"question": HARD, "wrong": 2, "ratings": 3},
        {"question": "Who came?", "wrong": 1, "ratings": 1},
    ]


def test_all_but_health_need_the_token(connect):
    client = connect(access=Access("0.0.0.0", TOKEN))
    assert client.get("/health").json() == {"status": "ok"}
    for route in ("/api/status", "/metrics", "/status"):
        for given, status in [("", 401), (f"Bearer {TOKEN}x", 401), ("Basic \\", 401), (f"Bearer {TOKEN}", 200)]:
            assert client.get(route, headers={"authorization": given}).status_code == status
    assert client.get("/status").headers["www-authenticate"].startswith("Basic")
    assert [client.get("/status", auth=("any", secret)).status_code for secret in (TOKEN, "wrong")] == [200, 401]
    assert client.get("/api/status", auth=("any", TOKEN)).status_code == 401


def test_those_who_share_a_token_cannot_read_each_others_questions(connect):
    client, headers = connect(access=Access("0.0.0.0", TOKEN)), {"authorization": f"Bearer {TOKEN}"}
    status, page = (client.get(route, headers=headers) for route in ("/api/status", "/status"))
    assert (status.json()["ratings"], status.json()["most_wrong"]) == (5, None)
    assert "Who came?" not in status.text + page.text
    assert "qabandit report" in page.text


def test_metrics_count_answers_and_ratings_by_model(connect):
    client = connect()
    name = client.post("/api/answer", json={"question": "Who?", "context": "Ann left."}).json()["id"]
    for rated in (name, "unknown"):
        client.post("/api/rate", json={"id": rated, "rating": 0.5})
    families = text_string_to_metric_families(client.get("/metrics").text)
    values = {(sample.name, *sample.labels.values()): sample.value for one in families for sample in one.samples}
    assert values["qabandit_answers_total", "lexical"] == values["qabandit_serving", "lexical"] == 1
    assert values["qabandit_answer_seconds_count",] == values["qabandit_replies_total", "404"] == 1
    assert values["qabandit_rating_sum", "lexical"] == 0.5


def test_the_offline_page_is_the_servers_and_is_private(connect, path):
    page, printed = write_log_report([path], None, passages=True)
    text = page.read_text(encoding="utf-8")
    assert text.partition("<h2>")[2] == connect().get("/status").text.partition("<h2>")[2]
    assert "Who &lt;b&gt;left" in text
    assert "a: 3 answers and 3 ratings" in printed
    assert page.stat().st_mode & 0o077 == 0
    write_log_report([path], None, passages=False)
    assert "Who" not in page.read_text(encoding="utf-8")


def test_the_offline_page_replaces_no_other_file(path, tmp_path):
    (tmp_path / "feedback.html").write_text("<title>Mine · qabandit</title>", encoding="utf-8")
    for out in (None, path, tmp_path):
        with pytest.raises(UserError, match="Name another"):
            write_log_report([path], out, passages=True)


def test_a_table_gets_a_page_without_torch_or_the_serve_extra(tmp_path):
    (tmp_path / "votes.csv").write_text("question,context,answer,rating\nWho left?,Ann left.,left,0\n")
    code = """
import sys, pathlib
sys.modules.update(dict.fromkeys(["torch", "fastapi", "uvicorn", "prometheus_client"]))
import qabandit.serve.forgetting, qabandit.serve.improving.rollback
from qabandit.serve.status_page import write_log_report
write_log_report([pathlib.Path(sys.argv[1])], None, True)
"""
    subprocess.run([sys.executable, "-c", code, tmp_path / "votes.csv"], check=True)
    assert "Who left?" in (tmp_path / "votes.html").read_text(encoding="utf-8")
