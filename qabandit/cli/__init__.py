"""The command line. Each command's module imports what it needs only when it runs, which keeps `--help` quick."""

import gc
import sys
from io import TextIOWrapper
from typing import Annotated

import typer

from qabandit import __version__
from qabandit.cli import (
    ask,
    data,
    estimate,
    evaluate,
    forget,
    learn,
    plugins,
    recipes,
    report,
    rollback,
    run,
    serve,
    simulate,
    sweep,
    validate,
)
from qabandit.cli.repeats import RefusingRepeats

app = typer.Typer(cls=RefusingRepeats, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"qabandit {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Teach extractive question answering models from right-or-wrong user feedback."""


app.command()(simulate.simulate)
app.command()(run.run)
app.command()(sweep.sweep)
app.command()(report.report)
app.command()(learn.learn)
app.command()(estimate.estimate)
app.command()(evaluate.evaluate)
app.command()(ask.ask)
app.command()(serve.serve)
app.command()(rollback.rollback)
app.command()(forget.forget)
app.command()(validate.validate)
app.add_typer(recipes.app, name="recipes")
app.add_typer(data.app, name="data")
app.add_typer(plugins.app, name="plugins")


def main() -> None:
    from qabandit.core.errors import RunStopped, UserError
    from qabandit.core.memory import keep_freed_memory

    # Torch and the data are millions of objects that live to the end. Scanning them took a quarter of the start-up.
    gc.set_threshold(*gc.get_threshold()[:2], 1000)
    keep_freed_memory()
    if isinstance(sys.stdout, TextIOWrapper):  # A pipe on Windows may have no bytes for a passage's characters.
        sys.stdout.reconfigure(errors="replace")
    try:
        app(prog_name="qabandit")
    except (UserError, RunStopped, OSError) as error:
        print(f"{'Stopped' if isinstance(error, RunStopped) else 'Error'}: {error}", file=sys.stderr)
        wrong_path = FileNotFoundError | IsADirectoryError | NotADirectoryError | FileExistsError | PermissionError
        sys.exit(2 if isinstance(error, UserError | wrong_path) else 1)
