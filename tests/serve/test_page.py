import shutil
from typing import NamedTuple

import pytest
from playwright.sync_api import expect, sync_playwright

from qabandit.core.records import PASSAGE_BREAK
from qabandit.runs.files import read_lines

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
TOKEN = "a-token-for-these-tests"
MARKUP = "<img src=x onerror=\"document.title='ran'\"><b>bold</b>"
PASSAGE = f"\U0001f600\U0001f1eb\U0001f1f7 {MARKUP}.\n\nThe tower fell. The bridge was built by Ann Lee in 1901."
PHONE = {"viewport": {"width": 390, "height": 780}, "has_touch": True, "is_mobile": True}
SELECT = """(passage, words) => {
  const node = [...passage.childNodes].find((child) => child.data?.includes(words));
  getSelection().setBaseAndExtent(node, node.data.indexOf(words), node, node.data.indexOf(words) + words.length);
}"""

expect.set_options(timeout=30_000)


class Server(NamedTuple):
    address: str
    log: object

    def rows(self):
        return list(read_lines(self.log))


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("there is no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture(scope="module")
def server(browser, start_server, tmp_path_factory):
    log = tmp_path_factory.mktemp("page") / "log.jsonl"
    return Server(start_server(log, "--token", TOKEN)[1], log)


@pytest.fixture
def visit(browser, server):
    def opened(**device):
        page = browser.new_page(**{"extra_http_headers": {"Authorization": f"Bearer {TOKEN}"}} | device)
        page.goto(server.address)
        return page

    yield opened
    for context in browser.contexts:
        context.close()


def send(page, question="Who built the bridge?", passage=PASSAGE):
    if passage:
        page.get_by_label("Passage").fill(passage)
    page.get_by_label("Question").fill(question)
    page.keyboard.press("Enter")


def ask(page, *asked):
    """The new answer's card."""
    earlier = page.locator("article").count()
    send(page, *asked)
    expect(page.locator("article:not([aria-busy])")).to_have_count(earlier + 1)
    return page.locator("article").nth(-1 - earlier)


def button(card, name, **state):
    return card.get_by_role("button", name=name, exact=True, **state)


def press(card, name):
    button(card, name).click()
    button(card, name, pressed=True).wait_for()


def test_a_user_asks_sees_the_highlight_rates_and_withdraws(visit, server):
    page = visit()
    card = ask(page, "Who built the bridge? <i>now</i>")
    row = server.rows()[-1]
    assert card.locator("mark").text_content() == row["answer"] == PASSAGE[row["start"] : row["end"]]
    assert card.locator(".passages").text_content() == row["context"] == PASSAGE
    assert page.locator("img, b, i").count() == 0
    for name, rating in [("Right", 1), ("Wrong", 0), ("Partly right", 0.5)]:
        press(card, name)
        assert server.rows()[-1] == row | {"rating": rating}
    button(card, "Withdraw").click()
    card.get_by_text("Rating withdrawn").wait_for()
    assert (server.rows()[-1], card.get_by_role("button", pressed=True).count()) == (row, 0)
    page.reload()
    expect(page.locator("#user")).to_have_text(row["user"])


def test_a_wrong_token_is_told_from_none(visit):
    page = visit(extra_http_headers={})
    send(page)
    expect(page.locator("#error")).to_contain_text("needs its access token")
    page.get_by_label("Access token").fill("n\u0151t the token")
    button(page, "Ask").click()
    expect(page.locator("#error")).to_contain_text("not the right access token")
    page.get_by_label("Access token").fill(TOKEN)
    button(page, "Ask").click()
    page.locator("mark").wait_for()


def test_a_failed_change_shows_what_the_log_holds_and_is_sent_again(visit, server):
    page = visit()
    card = ask(page)
    press(card, "Right")
    page.route("**/api/rate", lambda route: route.abort())
    button(card, "Wrong").click()
    expect(card.get_by_role("status")).to_have_text("Not saved. The server cannot be reached. Trying again…")
    assert (card.get_by_role("button", pressed=True).text_content(), server.rows()[-1]["rating"]) == ("Right", 1)
    page.unroute("**/api/rate")
    button(card, "Wrong", pressed=True).wait_for()
    assert server.rows()[-1]["rating"] == 0

    server.log.write_bytes(b"")
    button(card, "Right").click()
    expect(card.get_by_role("status")).to_have_text("Not saved. The log has no answer with this id.")


def test_waiting_shows_and_an_arriving_answer_leaves_the_focus_alone(visit):
    page, held = visit(), []
    page.route("**/api/answer", lambda route: held.append(route))
    page.get_by_label("Passage").fill(PASSAGE)
    page.get_by_label("Question").fill("Who built the bridge?")
    with page.expect_request("**/api/answer"):
        button(page, "Ask").click()
    page.get_by_text("Looking for the answer").wait_for()
    page.get_by_label("Question").press_sequentially("When")
    held[0].continue_()
    page.locator("mark").wait_for()
    page.keyboard.type(" was it")
    expect(page.get_by_label("Question")).to_have_value("When was it")
    assert len(held) == 1


def test_each_paragraph_reads_in_its_own_direction(visit):
    card = ask(visit(), "Who left?", "\u05e9\u05dc\u05d5\u05dd \u05e2\u05d5\u05dc\u05dd!\nAnn Lee left!")
    # Where each paragraph's first letter and its closing mark are drawn.
    lefts = card.locator(".passages p").evaluate("""(passage) => {
      passage.textContent = passage.textContent;
      return [0, 9, 11, 23].map((at) => {
        const range = new Range();
        range.setStart(passage.firstChild, at);
        range.setEnd(passage.firstChild, at + 1);
        return range.getBoundingClientRect().left;
      });
    }""")
    assert lefts[1] < lefts[0]
    assert lefts[2] < lefts[3]


def test_an_earlier_answer_is_corrected_in_each_way_on_a_phone(visit, server):
    page = visit(**PHONE)
    card = ask(page, "Who built the bridge?", f"Bo left.{PASSAGE_BREAK}{PASSAGE}")
    row = server.rows()[-1]
    ask(page, "What fell?")
    press(card, "Wrong")
    pick = card.locator(".picks button").first.text_content()
    press(card, pick)
    picked = server.rows()[-1]
    assert (picked["id"], picked["correction"]["answer"]) == (row["id"], pick)
    assert picked["correction"] in picked["alternatives"]

    press(card, "There is no answer here")
    assert server.rows()[-1]["correction"] == {"answer": "", "start": None, "end": None}

    card.locator(".passages p").last.evaluate(SELECT, "tower fell")
    expect(card.get_by_role("textbox")).to_have_value("tower fell")
    button(card, "Use these words").tap()
    expect(card.locator("mark")).to_have_text("tower fell")
    start = row["context"].index("tower fell")
    assert server.rows()[-1]["correction"] == {"answer": "tower fell", "start": start, "end": start + 10}
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_the_keyboard_alone_is_enough(visit, server):
    page = visit()
    card = ask(page)

    def tab_to(target):
        for _ in range(12):
            page.keyboard.press("Tab")
            if target.evaluate("(element) => element === document.activeElement"):
                return
        pytest.fail("The keyboard does not reach it.")

    tab_to(button(card, "Partly right"))
    page.keyboard.press("Space")
    tab_to(card.get_by_role("textbox"))
    page.keyboard.type("no such (words\n")
    card.get_by_text("does not have these words").wait_for()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type("IN  1901\n")
    card.get_by_text("Correction saved").wait_for()
    assert (server.rows()[-1]["rating"], server.rows()[-1]["correction"]["answer"]) == (0.5, "in 1901")


def test_the_status_page_asks_for_the_token(visit):
    page = visit(extra_http_headers={}, http_credentials={"username": "", "password": TOKEN})
    page.get_by_role("link", name="Status").click()
    expect(page.get_by_text("This server is shared")).to_be_visible()


def test_the_status_page_keeps_questions_as_text_and_fits_a_phone(visit, start_server, tmp_path):
    page = visit(**PHONE)
    page.goto(start_server(tmp_path / "log.jsonl")[1])
    press(ask(page, MARKUP + "long" * 30), "Wrong")
    page.get_by_role("link", name="Status").click()
    page.get_by_role("cell", name=MARKUP).wait_for()
    assert (page.locator("img, b").count(), page.evaluate("document.documentElement.scrollWidth")) == (0, 390)
    assert page.locator("circle").first.is_visible()


def test_with_documents_the_page_asks_for_no_passage_and_names_the_source(visit, start_server, tmp_path):
    (tmp_path / "bridges.md").write_text("# Old bridges\n\nThe bridge was built by Ann Lee.\n")
    page = visit()
    page.goto(start_server(tmp_path / "log.jsonl", "--docs", tmp_path)[1])
    card = ask(page, "Who built the bridge?", None)
    assert card.locator(".source bdi").all_text_contents() == ["bridges.md", "Old bridges"]
    assert (card.locator("mark").text_content(), page.locator("textarea").count()) == ("Ann Lee", 0)
