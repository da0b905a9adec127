"""After kill -9 at any moment, or a signal, a resumed run is the unbroken one."""

import signal

import pytest
from mishaps import Mishap

from qabandit.runs.folder import RunFolder

KILLED = -signal.SIGKILL
# In the order that one run meets them. The fourth leaves logs that are ahead of the checkpoint.
TRAINING = [("warm start", 3), ("evaluation", 5), ("feedback", 2), ("checkpoint.pt", 1), ("evaluation", 5)]
SAVING = [("model", 1), ("predictions.json", 1), ("answers.jsonl", 1), ("summary.json", 2)]


def kill_at_each(run, out, places, *overrides):
    for where, time in places:
        status, output = run(out, *overrides, mishap=Mishap(where, time))
        assert status == KILLED, f"{where}: {output}"
        assert RunFolder(out).summary().status == "running"


@pytest.mark.parametrize("learner", ["online", "offline-ips"])
def test_a_run_killed_in_every_stage(run, finishes_as_unbroken, tmp_path, learner):
    # The offline learner evaluates again only once its replay is over.
    places = [*TRAINING[:-1], ("replay", 3), TRAINING[-1]] if learner == "offline-ips" else TRAINING
    kill_at_each(run, tmp_path, [*places, *SAVING], f"learner={learner}")
    finishes_as_unbroken(tmp_path, f"learner={learner}")


def test_the_default_learner_killed_in_every_stage(run, finishes_as_unbroken, tmp_path):
    # Long enough for it to trust the ratings, and for a kill inside its first replay.
    overrides = ["learner=likelihood", "dataset.train=400", "interactions=320", "evaluation.every=240"]
    overrides.append("learner.replay=0.4")
    kill_at_each(run, tmp_path, [*TRAINING[:-1], ("feedback", 11), TRAINING[-1], *SAVING], *overrides)
    finishes_as_unbroken(tmp_path, *overrides)
    assert any("loss" in step and "cumulative_regret" not in step for step in RunFolder(tmp_path).steps())


def test_a_transformer_killed_in_every_stage(run, finishes_as_unbroken, tmp_path, tiny_bert):
    overrides = [f"backbone={{use: transformers, model: {tiny_bert}}}", "learner=online"]
    kill_at_each(run, tmp_path, [*TRAINING, SAVING[0]], *overrides)
    finishes_as_unbroken(tmp_path, *overrides)


def test_sampled_answers_and_several_rounds(run, finishes_as_unbroken, tmp_path):
    overrides = ["learner=offline-ips", "learner.rounds=2", "learner.choice=sample"]
    kill_at_each(run, tmp_path, [("feedback", 4), ("replay", 2)], *overrides)
    finishes_as_unbroken(tmp_path, *overrides)


@pytest.mark.parametrize("place", [("summary.json", 1), ("recipe.yaml", 1), ("feedback", 3)])
def test_a_kill_before_any_checkpoint(run, finishes_as_unbroken, tmp_path, place):
    assert run(tmp_path, "learner=online", "checkpoint.seconds=3600", mishap=Mishap(*place))[0] == KILLED
    assert not (tmp_path / "checkpoint.pt").exists()
    finishes_as_unbroken(tmp_path, "learner=online")


def test_a_resume_does_not_start_over(run, tmp_path):
    assert run(tmp_path, mishap=Mishap("feedback", 3))[0] == KILLED
    status, output = run(tmp_path)
    assert status == 0 and "warm start" not in output and "feedback 32/64" in output


def test_a_torn_line_is_cut_off(run, finishes_as_unbroken, tmp_path):
    assert run(tmp_path, "learner=online", mishap=Mishap("feedback", 3))[0] == KILLED
    with (tmp_path / "interactions.jsonl").open("a") as log:
        log.write('{"id": "32", "quest')
    finishes_as_unbroken(tmp_path, "learner=online")


@pytest.mark.parametrize(
    ("name", "where", "time", "learner"),
    [
        ("SIGINT", "warm start", 2, "online"),
        ("SIGINT", "evaluation", 3, "online"),
        ("SIGTERM", "feedback", 2, "likelihood"),
        ("SIGTERM", "evaluation", 15, "online"),
        ("SIGUSR1", "replay", 2, "offline-ips"),
    ],
)
def test_a_signal_writes_a_checkpoint_and_exits(run, finishes_as_unbroken, tmp_path, name, where, time, learner):
    mishap = Mishap(where, time, getattr(signal, name))
    status, output = run(tmp_path, f"learner={learner}", "checkpoint.seconds=3600", mishap=mishap)
    assert status == 1 and "--resume" in output and "Traceback" not in output
    assert RunFolder(tmp_path).summary().status == "interrupted" and (tmp_path / "checkpoint.pt").is_file()
    finishes_as_unbroken(tmp_path, f"learner={learner}")


@pytest.mark.parametrize("learner", ["likelihood", "offline-ips"])
def test_late_feedback_picks_and_a_budget_for_asking(run, finishes_as_unbroken, tmp_path, learner):
    overrides = [f"learner={learner}", "delay=21", "learner.ask=0.5", "learner.show=3", "evaluation.also={home: demo}"]
    kill_at_each(run, tmp_path, [("feedback", 2), ("feedback", 3), ("feedback", 3)], *overrides)
    finishes_as_unbroken(tmp_path, *overrides)


def test_a_resume_may_use_less_memory_or_another_device(run, tmp_path, tiny_bert):
    backbone = f"backbone={{use: transformers, model: {tiny_bert}}}"
    kill_at_each(run, tmp_path, [("feedback", 3)], backbone)
    status, output = run(tmp_path, backbone, "backbone.chunk_tokens=256", "backbone.device=cpu")
    assert status == 0 and "feedback 32/64" in output
