"""The round: wait for feedback, train a challenger, try it, promote or drop it.

Each step reads the history and the log anew. So a restart, a rollback and a forgotten user need no path of their own.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing.process import BaseProcess
from threading import Event, Thread

import torch

from qabandit.judging.trial import Trial
from qabandit.models.model import Model
from qabandit.runs.folder import RunFolder
from qabandit.serve.answering import Lineup, Named
from qabandit.serve.entries import Entry, Pairing
from qabandit.serve.feedback_log import FeedbackLog
from qabandit.serve.improving.history import History, Version
from qabandit.serve.improving.options import ImproveOptions
from qabandit.serve.improving.store import Store
from qabandit.serve.improving.training import STOPPED_FROM_OUTSIDE, Course, start_training
from qabandit.serve.status import Improving
from qabandit.serve.weighing import capped, trial_of

PAUSE_SECONDS = 0.25
PAUSE_AFTER_TROUBLE_SECONDS = 10
MOST_RATINGS = 10_000
"""A challenger learns from the latest ones, which bounds the time that it takes."""

logger = logging.getLogger(__name__)


class Improver:
    def __init__(
        self, store: Store, log: FeedbackLog, course: Course, options: ImproveOptions, load: Callable[[str], Model]
    ) -> None:
        self.store, self.log, self.course, self.options, self._load = store, log, course, options, load
        history = store.read()
        self._cores = torch.get_num_threads()
        self.lineup = Lineup(Named(history.serving, load(store.model(history, history.serving))))
        """Replaced whole, so that every answer comes from whole models."""
        self._training: tuple[str, BaseProcess] | None = None
        self._considered: object = None
        self.trouble: str | None = None
        self._follow(history)

    @contextmanager
    def running(self) -> Iterator[None]:
        done = Event()
        thread = Thread(target=self._run, args=(done,), name="improver", daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()
            self._stop_training()

    def step(self) -> None:
        with self.store.editing() as history:
            challenger = history.challenger
            if self._training and self._training[0] != (challenger and challenger.name):  # It was called off.
                self._stop_training()
                self.store.tidy(history)
            if challenger and challenger.stage == "training":
                self._watch_training(history, challenger)
            elif (situation := (self.log.revision(), history.model_dump_json())) != self._considered:
                if challenger:
                    self._judge(history, challenger)
                else:
                    self._begin(history)
                self._considered = situation
        self._follow(history)

    def status(self, entries: list[Entry]) -> Improving:
        history = self.store.read()
        status = Improving(
            options=self.options,
            history=history.versions,
            deleted=[one.name for one in history.versions if one.has_served and not self.store.is_kept(one.name)],
            challenger=history.challenger,
            trouble=self.trouble,
        )
        if not history.challenger:
            _, status.ratings, status.over_the_cap = self._lessons(history, entries)
        elif history.challenger.stage == "on trial":
            trial, status.ratings = self._trial(history, history.challenger, entries)
            status.differing, status.comparison = trial.ratings, trial.comparison()
            status.trial_length = self.options.trial_length(history.challenger.ratings, trial.lead > 0)
        return status

    def _run(self, done: Event) -> None:
        while not done.wait(PAUSE_AFTER_TROUBLE_SECONDS if self.trouble else PAUSE_SECONDS):
            try:
                self.step()
                self.trouble = None
            except Exception as error:  # Such as a full disk. Answering goes on.
                if repr(error) != self.trouble:
                    logger.exception("Improving is held up, and will be tried again.")
                self.trouble, self._considered = repr(error), None

    def _begin(self, history: History) -> None:
        lessons, new, _ = self._lessons(history, self.log.entries())
        if new >= self.options.every:
            version = self.store.enrol(history, [row for entry in lessons if (row := self.log.row(entry.id))])
            logger.info("Training %s from %s on %d ratings.", version.name, version.parent, version.ratings)

    def _lessons(self, history: History, entries: list[Entry]) -> tuple[list[Entry], int, int]:
        """The ratings to learn from next, how many of them are new, and how many the cap held back."""
        learned = self.store.ids(*history.lineage(history.serving))
        unlearned = [entry for entry in entries if entry.rating is not None and entry.id not in learned]
        allowed = capped(unlearned, self.options.cap_users)
        lessons = allowed[-MOST_RATINGS:]
        tried = self.store.ids(*history.remembered)
        return lessons, sum(entry.id not in tried for entry in lessons), len(unlearned) - len(allowed)

    def _watch_training(self, history: History, challenger: Version) -> None:
        name = challenger.name
        if not self._training:
            parent = self.store.model(history, history.serving)
            self._training = name, start_training(self.course, self.store, name, parent, max(self._cores // 2, 1))
        if (code := self._training[1].exitcode) is None:
            return
        self._stop_training()
        if code == 0:
            self.store.keep(name)
            if self.course.labelled:
                challenger.labelled = RunFolder(self.store.run(name)).summary().comparison
            if challenger.labelled and challenger.labelled.verdict in ("worse", "mixed"):
                _drop(challenger, "The labelled questions vetoed it.")
            else:
                challenger.reach("on trial")
                logger.info("%s is on trial against %s.", name, history.serving)
        elif code not in STOPPED_FROM_OUTSIDE:
            _drop(challenger, f"Its training failed, with exit status {code}.")

    def _stop_training(self) -> None:
        if self._training:
            (_, process), self._training = self._training, None
            process.kill()
            process.join()

    def _judge(self, history: History, challenger: Version) -> None:
        trial, length = self._trial(history, challenger, self.log.entries())
        if trial.verdict == "cannot tell" and length < self.options.trial_length(challenger.ratings, trial.lead > 0):
            return
        challenger.trial = trial.comparison()
        if trial.verdict == "better":
            challenger.reach("promoted")
            history.serving = challenger.name
            logger.info("Promoted %s. %s.", challenger.name, challenger.trial)
        else:
            _drop(challenger, "The trial showed it worse." if trial.verdict == "worse" else "The trial ran out.")

    def _trial(self, history: History, challenger: Version, entries: list[Entry]) -> tuple[Trial, int]:
        """The evidence so far, and how many ratings the trial has lasted."""
        during = [entry for entry in entries if (entry.time or "") >= challenger.since]
        trial = trial_of(Pairing(challenger.name, history.serving), during, self.options.cap_users)
        return trial, len(capped(during, self.options.cap_users))

    def _follow(self, history: History) -> None:
        """Load what the history asks for. Until then, the models that are loaded go on answering."""
        on_trial = history.challenger if history.challenger and history.challenger.stage == "on trial" else None
        serving = self._ready(history, history.serving)
        challenger = self._ready(history, on_trial.name) if on_trial else None
        # Threads that have to share a core wait for each other at every layer, so answering leaves training its half.
        threads = self._cores - self._cores // 2 if self._training else self._cores
        self.lineup = Lineup(serving or self.lineup.serving, challenger, threads)
        if serving and history.loaded == serving.name and (challenger or not on_trial):
            return
        with self.store.editing() as latest:
            latest.loaded = self.lineup.serving.name
            if not serving and latest.serving == history.serving:
                latest.serving, latest[latest.loaded].rolled_back = latest.loaded, None
            if on_trial and not challenger and latest.challenger:
                _drop(latest.challenger, "It could not be opened.")

    def _ready(self, history: History, name: str) -> Named | None:
        for named in (self.lineup.serving, self.lineup.challenger):
            if named and named.name == name:
                return named
        try:
            return Named(name, self._load(self.store.model(history, name)))
        except Exception as error:
            logger.error("Cannot open %s: %s", name, error)
            return None


def _drop(challenger: Version, reason: str) -> None:
    challenger.reach("dropped", reason)
    logger.info("Dropped %s. %s", challenger.name, reason)
