"""`qabandit sweep`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from qabandit.cli.arguments import Overrides, RecipeName


def sweep(
    recipe: RecipeName,
    overrides: Overrides = None,
    jobs: Annotated[
        int | None, Option(metavar="N", min=1, help="Cells at a time. On this machine, 1 by default.")
    ] = None,
    launcher: Annotated[str, Option(metavar="NAME", help="Where to run. Options go as launcher.KEY=VALUE.")] = "local",
    only_list: Annotated[bool, Option("--list", help="Print each cell's index, status and folder, and stop.")] = False,
    index: Annotated[int | None, Option(metavar="I", min=0, help="Run only this cell, counted from 0.")] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="By default sweeps/ and the recipe's name.")] = None,
) -> None:
    """Run every cell of a recipe's grid. The same command again continues the work."""
    from qabandit.core.errors import RunStopped
    from qabandit.sweep.running import Sweep, run_sweep

    if only_list:
        listed = Sweep(recipe, overrides or [], out, launcher)
        for number, cell in enumerate(listed.chosen(index), index or 0):
            print(number, listed.folder.status(cell), listed.folder.place(cell), sep="\t")
        return

    result = run_sweep(recipe, *overrides or [], out=out, jobs=jobs, launcher=launcher, index=index)
    statuses = result.summary.status if index is None else result.summary.status[[index]]
    if failures := sum(statuses != "complete"):
        raise RunStopped(f"{failures} of {len(statuses)} cells failed. The same command tries them again.")
