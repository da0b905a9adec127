"""The default learner in whole runs of the lexical model."""

import json
from random import Random

import pytest
from runs_of import log_of, run_small

from qabandit import load
from qabandit.api import NO_ANSWER, Interaction, Question, Setting
from qabandit.registry.blocks import resolve


def run_with(out, reward, *overrides, **keys):
    whole = {"learner": "likelihood", "interactions": 480, "evaluation": {"every": 9999}}
    return run_small(out, *overrides, reward=reward, **whole | keys)


def gain(summary):
    return summary.comparison.difference


@pytest.mark.parametrize("user", [{"flip": 0.5}, {"false_praise": 1}, {"false_blame": 1}])
def test_ratings_that_ignore_the_answer_do_no_harm_and_it_says_so(tmp_path, user):
    summary = run_with(tmp_path, {"use": "noisy-user", **user}, "warm_start.examples=32")
    assert gain(summary) == 0
    assert any("carry no signal" in note for note in summary.notes)


@pytest.mark.parametrize("show", [1, 3])
def test_careless_picks_do_no_harm(tmp_path, show):
    careless = {"use": "chooser", "judge": {"use": "noisy-user", "flip": 0.5}}
    assert gain(run_with(tmp_path, careless, "warm_start.examples=32", f"learner.show={show}")) == 0


@pytest.mark.parametrize("reward", ["graded", "realistic", "corrector", {"use": "noisy-user", "flip": 0.2}])
def test_it_learns_more_than_the_papers_learner(tmp_path, reward):
    ours, theirs = (gain(run_with(tmp_path / name, reward, learner=name)) for name in ("likelihood", "online"))
    assert ours > max(theirs, 5)


@pytest.mark.parametrize("delay", [0, 40])
def test_the_ratings_that_waited_for_their_proof_are_each_learned_once(tmp_path, delay):
    run_with(tmp_path, "graded", delay=delay)
    steps = load(tmp_path).steps()
    waited = steps[steps.updates == 0]
    assert waited.guard.iloc[-1] > 0 == waited.guard.iloc[:-1].sum()
    assert steps.updates.iloc[-1] == 480 // 16
    assert steps.learning_rate.dropna().iloc[0] < steps.learning_rate.max() / 5


def test_after_a_drift_it_rehearses_what_the_former_users_approved():
    def asked(at):
        text = f"What did ship {at} carry?" if at < 320 else f"Who signed form {at}?"
        return Interaction(str(at), Question(str(at), text, "a"), NO_ANSWER, at % 2, -1.0)

    learner = resolve("learner", {"use": "likelihood", "error_rate": 0}).build(Setting(800, recorded=False))
    log = list(map(asked, range(800)))
    plans = [learner.replay(log[:end], Random(end)) for end in range(160, 801, 160)]
    assert list(map(len, plans)) == [0, 0, 80, 80, 0]
    assert {*plans[2], *plans[3]} <= set(range(1, 320, 2))

    resumed = resolve("learner", "likelihood").build(Setting(800, recorded=False))
    resumed.load_state_dict(learner.state_dict())
    assert resumed.replay(log[:640], Random(640)) == plans[3]


def test_fresh_corrections_bring_back_earlier_ones_and_no_mere_rating():
    def asked(at):
        correction = NO_ANSWER if at % 4 == 0 and at < 480 else None
        return Interaction(str(at), Question(str(at), "Who?", "a"), NO_ANSWER, 1, -1.0, correction=correction)

    learner = resolve("learner", {"use": "likelihood", "error_rate": 0}).build(Setting(800, recorded=False))
    log = list(map(asked, range(800)))
    plans = [learner.replay(log[:end], Random(end)) for end in range(160, 801, 160)]
    assert [len(set(plan)) for plan in plans] == [40, 80, 80, 0, 0]
    assert {at for plan in plans for at in plan} <= set(range(0, 480, 4))


def test_a_stream_of_one_domain_is_not_rehearsed(tmp_path):
    run_with(tmp_path, "graded", interactions=800)
    assert load(tmp_path).steps().updates.iloc[-1] == 800 // 16


def test_picks_among_three_answers_teach_more_than_ratings_of_one(tmp_path):
    picks = run_with(tmp_path / "picks", "chooser", "learner.show=3", interactions=160)
    assert gain(picks) > gain(run_with(tmp_path / "ratings", "exact-match", interactions=160))


def test_a_log_teaches_more_with_its_corrections_and_they_are_no_noise(tmp_path):
    run_with(tmp_path / "deployed", "corrector", learner="offline-ips", interactions=200)

    def learned(*keys):
        path = tmp_path / f"{len(keys)}.jsonl"
        rows = ({key: row[key] for key in keys if key in row} for row in log_of(tmp_path / "deployed"))
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return run_with(path.with_suffix(""), "exact-match", log={"paths": [path]}, interactions=None)

    plain = ("question", "context", "answer", "start", "end", "rating")
    corrected = learned(*plain, "correction")
    assert gain(corrected) > gain(learned(*plain)) + 5
    assert not any("signal" in note or "praise" in note for note in corrected.notes)


def trusting(**options):
    block = resolve("learner", {"use": "likelihood", "error_rate": 0, **options})
    return block.build(Setting(100, recorded=not options))


def test_silence_shrinks_the_step():
    def step_after(*ratings):
        learner = trusting(schedule="constant")
        learner.observe([Interaction("0", Question("q", "?", "a"), NO_ANSWER, rating, -1.0) for rating in ratings])
        return learner.step_size(0, replaying=False)

    assert step_after(0, 1, *[None] * 6) == pytest.approx(step_after(0, 1) / 2)


def test_the_linear_schedule_rises_and_then_falls():
    sizes = [trusting().step_size(progress, replaying=True) for progress in (0, 0.05, 0.5, 1)]
    assert sizes == pytest.approx([0.1, 0.95, 0.5, 0], abs=0.02)


def test_the_state_of_an_older_checkpoint_keeps_its_ratings():
    learner = resolve("learner", "likelihood").build(Setting(100, recorded=False))
    learner.load_state_dict({"recent": [(-0.1, 1.0), (-3.0, 0.0)] * 30, "tallies": (64, 60, 30.0, 0.0)})
    assert (learner.seen, learner.rated) == (64, 60)
    assert learner.metrics()["signal"] > 0.99


def test_a_run_with_no_interactions_says_nothing_of_ratings():
    assert resolve("learner", "likelihood").build(Setting(0, recorded=False)).notes() == []


def test_on_a_log_that_this_model_sampled_it_still_finds_users_who_demand_an_exact_match(tmp_path):
    run_with(tmp_path / "deployed", "exact-match", "learner.choice=sample", "learner.learning_rate=1e-12")
    run_with(tmp_path / "learned", "exact-match", log={"paths": [tmp_path / "deployed"]}, interactions=None)
    assert load(tmp_path / "learned").steps().leniency.iloc[-1] < 0.1
