"""Put a server's parts together: its documents, its models and, with `--improve`, what replaces them."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from qabandit.core.errors import UserError
from qabandit.core.records import Question
from qabandit.models.model import Model
from qabandit.models.opening import open_model
from qabandit.reader import split_overrides
from qabandit.recipe.errors import validated
from qabandit.recipe.overrides import apply_overrides, parse_override
from qabandit.retrievers.library import Library
from qabandit.serve.answering import Answerer, Lineup, Named
from qabandit.serve.feedback_log import FeedbackLog
from qabandit.serve.improving.improver import Improver
from qabandit.serve.improving.options import ImproveOptions
from qabandit.serve.improving.store import Store
from qabandit.serve.improving.training import Course
from qabandit.serve.status import Documents, Status, status_of

_TRAINING_KEYS = ("learner", "evaluation", "checkpoint", "seed")


@dataclass(frozen=True)
class Service:
    answerer: Answerer
    improver: Improver | None = None

    def status(self) -> Status:
        entries, library = self.answerer.log.entries(), self.answerer.library
        status = status_of(entries, self.improver.options.cap_users if self.improver else True)
        status.model = self.answerer.lineup().serving.name
        if self.improver:
            status.improving = self.improver.status(entries)
        if library is not None:
            status.documents = Documents(files=library.files, passages=len(library), problems=library.problems)
        return status


@contextmanager
def open_service(
    model: str,
    log: FeedbackLog,
    overrides: Sequence[str] = (),
    *,
    explore: float = 0.0,
    docs: Path | None = None,
    improve: Path | None = None,
    labelled: str | None = None,
) -> Iterator[Service]:
    improving, training = _under(overrides, "improve"), _under(overrides, *_TRAINING_KEYS)
    if not improve and (improving or training or labelled):
        raise UserError(f"{[*improving, *training, '--eval'][0]} has no effect without --improve DIR.")
    retriever, for_models = split_overrides([text for text in overrides if text not in improving + training])
    if retriever and not docs:
        raise UserError("`retrieval` has no effect without --docs PATH.")
    load = partial(_load, overrides=for_models)

    with ExitStack() as stack:
        library = None
        if docs:
            library = Library(
                docs, retriever, leave_out=[log.path, log.path.with_suffix(".html"), *filter(None, [improve])]
            )
            stack.enter_context(library.following())
        if not improve:
            lineup = Lineup(Named(_short_name(model), load(model)))
            yield Service(Answerer(lambda: lineup, log, explore, library))
            return
        changed = apply_overrides({"improve": {}, "backbone": {}}, [*improving, *for_models])
        if {"use", "model"} & set(changed["backbone"]):
            raise UserError("With --improve the model changes, so only --model may name it.")
        options, store = validated(ImproveOptions, changed["improve"]), Store(improve.resolve())
        course = Course((*for_models, *training), labelled)
        course.check(model, log.path)
        stack.enter_context(store.taken_up(model, options.disk_gb))
        improver = Improver(store, log, course, options, load)
        stack.enter_context(improver.running())
        yield Service(Answerer(lambda: improver.lineup, log, explore, library), improver)


def _under(overrides: Sequence[str], *keys: str) -> list[str]:
    return [text for text in overrides if parse_override(text)[0].partition(".")[0] in keys]


def _load(name: str, overrides: Sequence[str]) -> Model:
    """A model that has answered once, so that no user waits for what its first answer sets up."""

    def ready() -> Model:
        model = open_model(name, overrides)
        model.answers([Question("", "Is it ready?", "It is ready.")])
        return model

    # On a thread that ends, and its OpenMP workers with it. Idle ones would slow those that answer.
    with ThreadPoolExecutor(1) as loader:
        return loader.submit(ready).result()


def _short_name(model: str) -> str:
    """A hub name as it is, and a folder's name without the path to it, which is not for clients to see."""
    return Path(model).resolve().name if Path(model).exists() else model
