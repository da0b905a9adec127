"""The whole round, on generated data. Unless a test says so, it takes the steps itself and trains in this process."""

import json
import shutil
import time
from contextlib import nullcontext
from itertools import cycle
from pathlib import Path
from threading import Thread
from types import SimpleNamespace

import httpx
import psutil
import pytest

from qabandit.cli.forget import forget
from qabandit.cli.rollback import rollback
from qabandit.core.errors import UserError
from qabandit.models.opening import open_model
from qabandit.registry.blocks import resolve
from qabandit.runs.files import read_lines
from qabandit.serve.improving import improver
from qabandit.serve.improving.rollback import roll_back
from qabandit.serve.improving.store import Store
from qabandit.serve.status_page import write_log_report
from qabandit.workbench import run_recipe

EXAMPLES = resolve("dataset", "demo").build().load("train").examples
EVERY = 60
PLUGIN = """
from qabandit.api import BackboneOptions, Component, hookimpl

@hookimpl
def qabandit_backbones():
    return [Component("mine", "Another name.", BackboneOptions, "qabandit.backbones.lexical:LexicalBackbone")]
"""


def honest(reply, example):
    """Rates by the gold answer, and points to it after a wrong one."""
    start = example.question.context.index(example.gold.texts[0])
    right = example.gold.exact_match(reply["answer"])
    return {"rating": 1} if right else {"correction": {"start": start, "end": start + len(example.gold.texts[0])}}


def pointing_at_the_start(reply, _):
    return {"correction": {"start": 0, "end": reply["context"].index(" ")}}


def praising(model):
    return lambda reply, _: {"rating": float(reply["model"] == model)}


class Site:
    """A server with `--improve`, and its users."""

    def __init__(self, connect, folder):
        self.connect, self.store, self.examples = connect, Store(folder), cycle(EXAMPLES)

    def start(self, *overrides, **flags):
        self.client = self.connect(f"improve.every={EVERY}", *overrides, improve=self.store.path, **flags)
        return self

    def use(self, count=1, judge=honest, user=None):
        for _ in range(count):
            example = next(self.examples)
            asked = {"question": example.question.text, "context": example.question.context, "user": user}
            reply = self.client.post("/api/answer", json=asked).raise_for_status().json()
            self.client.post("/api/rate", json={"id": reply["id"], **judge(reply, example)}).raise_for_status()
        return reply

    def step(self, count=1):
        for _ in range(count):
            self.client.service.improver.step()

    def train(self, **users):
        self.use(EVERY, **users)
        self.step(2)
        return self

    def decide(self, judge=honest):
        for _ in range(40):
            self.use(10, judge)
            self.step()
            if not self.store.read().challenger:
                return self
        pytest.fail("The trial did not end.")

    def stages(self):
        return [version.stage for version in self.store.read().versions[1:]]

    def status(self):
        return self.client.get("/api/status").json()

    def kept(self):
        return sorted(path.name for path in self.store.path.glob("v*"))

    def holds(self, text):
        return any(text.encode() in path.read_bytes() for path in self.store.path.rglob("*") if path.is_file())


def process(exitcode):
    return SimpleNamespace(exitcode=exitcode, kill=lambda: None, join=lambda: None)


@pytest.fixture
def site(connect, tmp_path, monkeypatch):
    def train_here(course, store, name, parent, _):
        run_recipe(course.recipe(parent, store.data(name)), store.run(name), resume=True)
        return process(0)

    monkeypatch.setattr(improver, "start_training", train_here)
    monkeypatch.setattr(improver.Improver, "running", lambda _: nullcontext())
    return Site(connect, tmp_path / "models")


def test_a_better_challenger_is_promoted_across_a_restart(site, path):
    site.start().use(EVERY - 1)
    site.step()
    assert (site.stages(), site.status()["improving"]["ratings"]) == ([], EVERY - 1)
    site.use()
    site.step(2)
    site.use(6)
    before = site.status()["improving"]
    assert (site.stages(), before["ratings"]) == (["on trial"], 6)
    assert "v1 is on trial against v0" in site.client.get("/status").text
    assert site.start().status()["improving"] == before

    site.decide()
    promoted = site.store.read()["v1"]
    assert (promoted.stage, promoted.parent, promoted.ratings) == ("promoted", "v0", EVERY)
    assert (promoted.trial.verdict, len(list(read_lines(site.store.data("v1"))))) == ("better", EVERY)
    assert site.store.data("v1").stat().st_mode & 0o077 == site.store.data("v1").parent.stat().st_mode & 0o077 == 0
    assert site.use()["model"] == site.start().use()["model"] == "v1"
    assert {(row["propensity"], "trial" in row) for row in read_lines(path)} == {(1, False), (0.5, True)}
    assert 'qabandit_models{stage="promoted"} 1.0' in site.client.get("/metrics").text
    assert "v1 against v0, promoted" in write_log_report([path], None, True)[1]

    site.train()
    assert site.store.read()["v2"].parent == "v1"
    assert site.store.ids("v1").isdisjoint(site.store.ids("v2"))


@pytest.mark.parametrize(
    ("judge", "trial", "reason"), [(praising("v0"), 1000, "worse"), (lambda *_: {"rating": 0.5}, 30, "ran out")]
)
def test_a_challenger_that_does_not_win_is_deleted_and_its_ratings_are_used_again(site, judge, trial, reason):
    site.start(f"improve.trial={trial}").train().decide(judge)
    assert reason in site.store.read()["v1"].reason
    assert (site.kept(), site.store.data("v1").exists(), site.use()["model"]) == ([], False, "v0")
    first = site.store.ids("v1")
    site.train()
    assert first < site.store.ids("v2")


def test_a_trial_goes_on_while_the_challenger_is_ahead_but_not_for_ever(site):
    def slightly_for_it(reply, _):
        return {"rating": 0.51 if reply["model"] == "v1" else 0.49}

    site.start("improve.trial=30").train().use(3 * EVERY - 1, slightly_for_it)
    site.step()
    assert (site.stages(), site.status()["improving"]["trial_length"]) == (["on trial"], 3 * EVERY)
    site.use(1, slightly_for_it)
    site.step()
    assert "ran out" in site.store.read()["v1"].reason


def test_one_users_flood_neither_promotes_nor_trains_unless_the_cap_is_off(site):
    site.start().use(2 * EVERY, user="flood")
    site.step()
    assert (site.stages(), site.status()["improving"]["over_the_cap"]) == ([], 2 * EVERY - 25)
    site.train().use(100, praising("v1"), user="flood")
    site.step()
    assert site.stages() == ["on trial"]
    site.start("improve.cap_users=false").step()
    assert site.stages() == ["promoted"]


def test_labelled_questions_veto_a_challenger_before_any_user_meets_it(site):
    site.start(labelled="demo").train(judge=pointing_at_the_start)
    vetoed = site.store.read()["v1"]
    assert (vetoed.stage, vetoed.labelled.verdict, site.kept()) == ("dropped", "worse", [])


@pytest.mark.parametrize(("exitcode", "stage"), [(1, "dropped"), (-9, "dropped"), (-15, "training")])
def test_answering_outlives_a_training_that_fails_or_is_stopped(site, monkeypatch, exitcode, stage):
    monkeypatch.setattr(improver, "start_training", lambda *_: process(exitcode))
    site.start().train().step(2)
    assert (site.stages(), site.use()["model"]) == ([stage], "v0")


class Killed(BaseException):
    pass


def test_a_kill_before_any_renaming_leaves_a_folder_that_goes_on(site, monkeypatch):
    """Each change to the folder is a renaming. Every one of them is cut short once."""
    spared = set()

    def failing_once(move):
        def moved(source, target):
            point = (target.name, *site.stages()) if site.store.path in target.parents else None
            if point and point not in spared and not any(part.endswith(".run") for part in target.parts):
                spared.add(point)
                raise Killed
            return move(source, target)

        return moved

    site.start().use(EVERY)
    for name in ("rename", "replace"):
        monkeypatch.setattr(Path, name, failing_once(getattr(Path, name)))
    for _ in range(40):
        try:
            site.step()
        except Killed:
            site.start()
        if site.use(5)["model"] == "v1" and site.stages() == ["promoted"]:
            break
    assert site.store.read().serving == "v1"
    assert {("v1", "training"), ("improve.json", "training"), ("improve.json", "on trial")} < spared


def test_a_rollback_reaches_a_running_server_and_calls_off_the_challenger(site, capsys):
    with pytest.raises(UserError, match="first model"):
        rollback(site.start().store.path)
    site.train().decide().train()
    command = Thread(target=rollback, args=[site.store.path])
    command.start()
    while command.is_alive():
        site.step()
        time.sleep(0.01)
    assert capsys.readouterr().out == "The server now answers with v0 in place of v1.\n"
    site.step(2)  # What the two learned from is not new feedback.
    assert (site.use()["model"], site.stages(), site.kept()) == ("v0", ["promoted", "dropped"], ["v1"])
    with pytest.raises(UserError, match=r"never promoted.*v1"):
        rollback(site.store.path, "v2")

    site.client.stop()
    rollback(site.store.path, "v1")
    assert site.start().use()["model"] == "v1"


def test_a_rollback_to_a_damaged_model_changes_nothing(site):
    site.start().train().decide()
    roll_back(site.store, None)
    site.step()
    (site.store.path / "v1/lexical.safetensors").write_bytes(b"cut")
    roll_back(site.store, "v1")
    site.step()
    assert site.use()["model"] == site.store.read().serving == "v0"


def test_the_budget_takes_the_oldest_models_and_forget_still_names_them(site, path, capsys):
    site.start("improve.disk_gb=0.002").use(3, user="ann")  # Room for two.
    # Each round's users want something else, so that each challenger differs from its parent.
    for name, judge in [("v1", honest), ("v2", pointing_at_the_start), ("v3", honest)]:
        site.train(judge=judge).decide(praising(name))
    assert (site.kept(), site.status()["improving"]["deleted"]) == (["v2", "v3"], ["v1"])
    assert sum(file.stat().st_size for file in site.store.path.rglob("*")) < 2.1e6
    with pytest.raises(UserError, match="disk_gb"):
        rollback(site.store.path, "v1")
    forget("ann", path, site.store.path)
    assert "learned from them: v1, v2, v3." in capsys.readouterr().out


def test_a_user_is_forgotten_everywhere_while_the_server_runs(site, path, capsys):
    user = 'Zo\u00eb "Z"'
    site.start()
    theirs = [site.use(user=user)["id"]]
    site.train().decide()
    theirs.append(site.use(user=user)["id"])
    other = site.train().use(user="Zo\u00eb")["id"]
    others = [line for line in path.read_bytes().splitlines() if json.loads(line).get("user") != user]
    assert all(map(site.holds, theirs))

    forget(user.replace("\u00eb", "e\u0308"), path, site.store.path)
    printed = capsys.readouterr().out
    assert all(part in printed for part in [": 2.", "challenger v2", "learned from them: v1.", "--to v0"])
    assert (path.read_bytes().splitlines(), path.stat().st_mode & 0o077) == (others, 0)
    assert not any(map(site.holds, [*theirs, json.dumps(user, ensure_ascii=False)]))
    rated = [site.client.post("/api/rate", json={"id": name, "rating": 0.5}).status_code for name in [*theirs, other]]
    assert (rated, list(read_lines(path))[-1]["id"]) == ([404, 404, 200], other)


def test_no_rating_is_lost_while_users_are_forgotten(site, path):
    site.start()
    for number in range(30):
        site.use(user=str(number))
    command = Thread(target=lambda: [forget(str(number), path, None) for number in range(30)])
    command.start()
    rated = {site.use(user="ann")["id"] for _ in range(30)}
    command.join()
    assert {row["id"] for row in read_lines(path) if row["rating"] is not None} == rated


def test_files_of_others_are_left_alone(site, tmp_path):
    (notes := tmp_path / "notes.jsonl").write_text('{"id": "1", "user": "ann"}\n')
    with pytest.raises(UserError, match="not a log"):
        forget("ann", notes)
    with pytest.raises(UserError, match="not a folder of"):
        rollback(tmp_path)
    (site.store.path / "v1").mkdir(parents=True)
    (site.store.path / "improve.json").write_text("{}")
    with pytest.raises(UserError, match="not qabandit's"):
        site.start()
    (site.store.path / "improve.json").unlink()
    site.start("improve.trial=10").train().decide(lambda *_: {"rating": 0.5})
    assert (site.store.read().versions[-1].name, site.kept()) == ("v2", ["v1"])
    assert notes.read_text() == '{"id": "1", "user": "ann"}\n'


def test_a_folder_goes_on_only_from_the_model_that_it_began_with(site, tmp_path):
    open_model("lexical").save(tmp_path / "first", [])
    site.start(model=str(tmp_path / "first"))
    moved = shutil.move(tmp_path / "first", tmp_path / "moved")
    site.start(model=str(moved))
    open_model("lexical", ["backbone.abstain=true"]).save(moved, [])
    for model in (str(moved), "lexical"):
        with pytest.raises(UserError, match="another model"):
            site.start(model=model)


def test_the_real_command_trains_in_a_process_that_dies_with_it_and_goes_on_after_kill_9(start_server, path, tmp_path):
    def wait_until(condition):
        deadline = time.monotonic() + 240
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.05)

    def start():
        server, address = start_server(path, "--improve", site.store.path, f"improve.every={EVERY}")
        site.client = httpx.Client(base_url=address, timeout=60, trust_env=False)
        return psutil.Process(server.pid)

    site = Site(None, tmp_path / "models")
    server = start()
    site.use(EVERY)
    wait_until(lambda: any("--multiprocessing-fork" in child.cmdline() for child in server.children()))
    children = server.children()
    server.kill()
    wait_until(lambda: not any(child.is_running() and child.status() != "zombie" for child in children))
    assert (site.stages(), (site.store.run("v1") / "model").exists()) == (["training"], False)
    start()
    wait_until(lambda: site.stages() == ["on trial"])
    wait_until(lambda: site.use() and site.status()["model"] == "v1")


def test_a_transformer_that_answers_in_int8_gets_a_challenger(site, tiny_bert):
    site.start("backbone.precision=int8", "improve.every=10", "learner.epochs=1", model=str(tiny_bert)).use(10)
    site.step(2)
    assert site.stages() == ["on trial"]
    assert site.client.service.improver.lineup.challenger.model.backbone.options.precision == "int8"


def test_a_backbone_from_a_plugin_file_is_served_and_trained(site, tmp_path):
    (plugin := tmp_path / "mine.py").write_text(PLUGIN)
    site.start(f"plugins=[{plugin}]", model="mine").train()
    assert site.client.service.improver.lineup.challenger.model.block.name == "mine"
