"""`qabandit forget`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def forget(
    user: Annotated[str, Argument(metavar="USER", help="The `user` that came with their questions.")],
    log: Annotated[Path, Option(metavar="FILE", help="The server's log.")],
    improve: Annotated[Path | None, Option(metavar="DIR", help="The server's folder, which has copies.")] = None,
) -> None:
    """Remove a user's rows from a log and its copies, and name the models that learned from them."""
    from shlex import quote

    from qabandit.serve import forgetting
    from qabandit.serve.improving.store import Store

    done = forgetting.forget(user, log, Store(improve) if improve else None)
    print(f"Interactions of {user!r} removed from {log}: {done.interactions:,}.")
    if not improve:
        print("If the server ran with --improve DIR, give that too: it has copies.")
        return
    print(f"Copies removed from the models' data in {improve}: {done.copies:,}.")
    if done.dropped:
        print(f"The challenger {done.dropped} had learned from them, and was deleted.")
    print(f"Promoted models that learned from them: {', '.join(done.learned) or 'none'}.")
    if done.untouched:
        print(f"To serve one that did not: qabandit rollback {quote(str(improve))} --to {done.untouched}")
