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
    docs: Annotated[
        Path | None, Option(metavar="PATH", help="Answer from the documents in this folder or file.")
    ] = None,
    improve: Annotated[
        Path | None, Option(metavar="DIR", help="Learn from the feedback, and keep the models that win a trial here.")
    ] = None,
    labelled: Annotated[
        str | None, Option("--eval", metavar="DATA", help="Labelled questions, which can veto a promotion.")
    ] = None,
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
    """Answer questions over HTTP and on a web page, log users' feedback, and improve from it."""
    from qabandit.core.errors import UserError

    if not all(map(find_spec, ("fastapi", "uvicorn", "prometheus_client"))):
        raise UserError("`serve` needs the serve extra. In qabandit's folder, run: pip install '.[serve]'")
    if not 0 <= explore < 1:
        raise UserError(f"--explore is a share of the answers, from 0 to below 1, not {explore:g}.")

    from qabandit.serve.access import Access
    from qabandit.serve.feedback_log import open_log
    from qabandit.serve.server import announce_improvements, listen, run_server

    access = Access(host, token)
    changes = [*([] if abstain is None else [f"backbone.abstain={abstain}"]), *(overrides or [])]
    with listen(host, port) as listener, open_log(log) as feedback:
        from qabandit.serve.app import build_app  # Torch takes seconds to load, so other mistakes come first.
        from qabandit.serve.service import open_service

        announce_improvements()
        with open_service(
            model, feedback, changes, explore=explore, docs=docs, improve=improve, labelled=labelled
        ) as service:
            print(f"Serving on http://{access.url_host}:{listener.getsockname()[1]} and logging to {log}", flush=True)
            run_server(build_app(service, access), listener)
