"""`qabandit rollback`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def rollback(
    folder: Annotated[Path, Argument(metavar="DIR", help="The folder of `serve --improve`.")],
    to: Annotated[str | None, Option(metavar="NAME", help="Such as v2. By default the serving model's parent.")] = None,
) -> None:
    """Serve an earlier model again. A running server changes over at once."""
    from qabandit.serve.improving.rollback import roll_back, taken_up_by_a_server
    from qabandit.serve.improving.store import Store

    store = Store(folder)
    left, name = roll_back(store, to)
    who = "The server now answers" if taken_up_by_a_server(store, name) else "The next server will answer"
    print(f"{who} with {name} in place of {left}.")
