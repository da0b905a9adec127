"""`qabandit plugins`"""

import json
import shlex
import sys
from contextlib import redirect_stdout
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import Annotated, Literal

import typer

from qabandit.cli.arguments import Json

app = typer.Typer(rich_markup_mode=None)

Files = Annotated[list[Path] | None, typer.Option("--file", metavar="FILE.py", help="Load this plugin file too.")]
Scaffolded = Literal["dataset", "reward", "learner", "backbone", "retriever"]
OnlyKind = Annotated[
    Literal[Scaffolded, "tracker", "launcher"] | None, typer.Option("--kind", help="Only components of this kind.")
]


@app.callback(invoke_without_command=True)
def plugins(context: typer.Context, kind: OnlyKind = None, files: Files = None, as_json: Json = False) -> None:
    """List every component with its options and its package, or start or check a plugin."""
    if context.invoked_subcommand:
        return
    from qabandit.cli.display import console
    from qabandit.kit.catalogue import as_lines, as_mapping, catalogue
    from qabandit.registry.discovery import Registry

    found = catalogue(Registry(files or []))
    if kind:
        found.components = found.of_kind(kind)
    if as_json:
        print(json.dumps(as_mapping(found), indent=2))
        return
    screen = console()
    for line, style in as_lines(found, screen.width):
        screen.print(line, style=style)


@app.command()
def new(
    name: Annotated[str, typer.Argument(metavar="NAME", help="What recipes will call it, such as my-reward.")],
    kind: Annotated[Scaffolded, typer.Option(help="What it is.")],
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="A new folder. By default qabandit-NAME.")] = None,
) -> None:
    """Write a working plugin package with tests, to start from."""
    from qabandit.kit.scaffold import new_package

    folder, first_run = new_package(name, kind, out)
    path = shlex.quote(str(folder) if folder.is_absolute() else f"./{folder}")
    print(f"Wrote {folder}. Next:\n\n  pip install -e {path} pytest\n  pytest {path}\n  {first_run}")


@app.command()
def check(
    name: Annotated[str, typer.Argument(metavar="NAME", help="A component, or a package or .py file of them.")],
    options: Annotated[
        list[str] | None, typer.Argument(metavar="[KEY=VALUE]...", help="Its options.", show_default=False)
    ] = None,
    kind: OnlyKind = None,
    files: Files = None,
    as_json: Json = False,
) -> None:
    """Test that a component keeps its contract. The exit status is 1 if it does not."""
    from qabandit.cli.display import console
    from qabandit.kit.checks.contract import check_components
    from qabandit.recipe.overrides import apply_overrides

    with redirect_stdout(sys.stderr):  # A plugin's own prints must not spoil the JSON.
        outcomes = list(check_components(name, apply_overrides({}, options or []), kind, files or []))
    passed = not any(outcome.failure for outcome in outcomes)
    if as_json:
        checks = [asdict(outcome) | {"passed": not outcome.failure} for outcome in outcomes]
        print(json.dumps({"passed": passed, "checks": checks}, indent=2))
    else:
        show = console().print
        for heading, group in groupby(outcomes, lambda found: f"{found.kind} {found.name} ({found.package})"):
            show(heading, style="bold")
            for found in group:
                line = f"  FAIL  {found.check}: {found.failure}" if found.failure else f"  ok    {found.check}"
                show(line, style="red" if found.failure else "")
    raise typer.Exit(0 if passed else 1)
