"""`qabandit data`."""

import json
from typing import Annotated

import typer

from qabandit.cli.arguments import Json, paths_and_overrides

app = typer.Typer(help="Look at labelled data and feedback logs.", no_args_is_help=True)


@app.command()
def check(
    data: Annotated[
        list[str],
        typer.Argument(metavar="DATA... [KEY=VALUE]...", help="Files, folders or domains, then options for reading."),
    ],
    model: Annotated[str | None, typer.Option(help="Count tokens with this model instead of estimating them.")] = None,
    as_logs: Annotated[
        bool | None,
        typer.Option("--log/--labelled", help="What the files are. By default, a file with feedback is a log."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Show counts, repairs, skips, lengths, unreachable answers and overlap."""
    from qabandit.data_check.findings import check_data
    from qabandit.data_check.text import as_text

    found = check_data(*paths_and_overrides(data), model, as_logs)
    typer.echo(json.dumps(found, indent=2) if as_json else as_text(found))
