"""`qabandit serve`"""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Option

from qabandit.cli.arguments import Model, Overrides
from qabandit.cli.ask import Abstain


def serve(
    model: Model,
    log: Annotated[Path, Option(metavar="FILE", help="The JSON Lines log to start or to continue.")],
    overrides: Overrides = None,
    port: Annotated[int, Option(metavar="P", min=0, max=65535, help="0 takes any free port.")] = 8000,
    host: Annotated[str, Option(metavar="ADDRESS", help="Any but a loopback address needs a token.")] = "127.0.0.1",
    token: Annotated[
        str | None, Option(metavar="SECRET", envvar="QABANDIT_TOKEN", help="What clients must send as a bearer token.")
    ] = None,
    explore: Annotated[
        float, Option(metavar="SHARE", help="How often to show an answer other than the best, such as 0.1.")
    ] = 0.0,
    abstain: Abstain = None,
) -> None:
    """Answer questions over HTTP and on a web page, and log users' ratings."""
    from qabandit.core.errors import UserError

    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise UserError("`serve` needs the serve extra. In qabandit's folder, run: pip install '.[serve]'")
    if not 0 <= explore < 1:
        raise UserError(f"--explore is a share of the answers, from 0 to below 1, not {explore:g}.")

    from concurrent.futures import ThreadPoolExecutor

    from qabandit.reader import Reader
    from qabandit.serve.access import Access
    from qabandit.serve.answering import Answerer, Named, short_name
    from qabandit.serve.app import build_app
    from qabandit.serve.feedback_log import open_log
    from qabandit.serve.server import listen, run_server

    access = Access(host, token)
    with listen(host, port) as listener, open_log(log) as feedback:
        # On a thread that ends, and its OpenMP workers with it. Idle ones would slow those that answer.
        with ThreadPoolExecutor(1) as loader:
            reader = loader.submit(Reader, model, *overrides or [], abstain=abstain).result()
        print(f"Serving on http://{access.url_host}:{listener.getsockname()[1]} and logging to {log}", flush=True)
        run_server(build_app(Answerer(Named(short_name(model), reader), feedback, explore), access), listener)
