"""Go back to an earlier model, whether or not the server is running."""

import time

from qabandit.core.errors import RunStopped, UserError, suggest
from qabandit.models.card import model_fingerprint
from qabandit.serve.entries import now
from qabandit.serve.improving.history import FIRST, History
from qabandit.serve.improving.store import Store

LOADING_SECONDS = 120


def roll_back(store: Store, to: str | None) -> tuple[str, str]:
    """Returns the names of the model that was serving and of the one that is to. By default that is its parent."""
    with store.editing() as history:
        left = history[history.serving]
        name = to or left.parent
        if name is None:
            raise UserError(f"{store.path} is serving its first model, so there is none to go back to.")
        _check(store, history, name)
        left.rolled_back, history[name].rolled_back, history.serving = now(), None, name
        if history.challenger:
            history.challenger.reach("dropped", "A rollback replaced its parent.")
    return left.name, name


def taken_up_by_a_server(store: Store, name: str) -> bool:
    """Wait until a running server answers with this model. False if none is running."""
    deadline = time.monotonic() + LOADING_SECONDS
    while store.has_a_server():
        history = store.read()
        if history.serving != name:
            raise UserError(f"The server could not open {name}, and kept {history.serving}. Its output says why.")
        if history.loaded == name:
            return True
        if time.monotonic() > deadline:
            raise RunStopped(f"The rollback is recorded, but the server has not loaded {name} yet. See its output.")
        time.sleep(0.1)
    return False


def _check(store: Store, history: History, name: str) -> None:
    served = [version.name for version in history.versions if version.has_served]
    others = [other for other in served if store.is_kept(other) and other != history.serving]
    if name == history.serving:
        raise UserError(f"{name} is serving already.")
    if name not in others:
        why = "was deleted to keep within improve.disk_gb" if name in served else "was never promoted"
        raise UserError(f"'{name}' {why}. {suggest(name, others)}")
    if name == FIRST and model_fingerprint(history.origin) != history.fingerprint:
        raise UserError(f"{FIRST} was {history.origin}, which has changed or gone since.")
