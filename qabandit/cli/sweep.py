"""`qabandit sweep`"""

import sys
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from qabandit.cli.arguments import Overrides, RecipeName

if TYPE_CHECKING:
    from qabandit.registry.blocks import Block
    from qabandit.sweep.cells import Cell
    from qabandit.sweep.folder import SweepFolder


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
    from qabandit.core.errors import RunStopped, UserError
    from qabandit.recipe.draft import Draft
    from qabandit.recipe.errors import validated_block
    from qabandit.recipe.overrides import apply_overrides
    from qabandit.recipe.shipped import find_recipe
    from qabandit.sweep.cells import cells_of
    from qabandit.sweep.folder import SweepFolder
    from qabandit.sweep.grid import Grid

    path = find_recipe(recipe)
    options = [override for override in overrides or [] if override.startswith("launcher.")]
    grid = Grid.read(Draft.read(path), [override for override in overrides or [] if override not in options])
    if not grid.axes:
        raise UserError(f"{recipe} has no grid. Add `sweep:` to it, or give an axis such as 'sweep.seed=[0,1,2]'.")
    cells = cells_of(grid)
    if index is not None and index >= len(cells):
        raise UserError(f"There is no cell {index}: the indices of this sweep run from 0 to {len(cells) - 1}.")
    chosen = cells if index is None else [cells[index]]
    given = apply_overrides({"launcher": launcher}, options)["launcher"]
    block = validated_block("launcher", given, cells[0].draft.registry())
    folder = SweepFolder(out or Path("sweeps", path.stem if Path(recipe).is_file() else recipe))
    if only_list:
        for number, cell in enumerate(chosen, index or 0):
            print(number, folder.status(cell), folder.place(cell), sep="\t")
        return

    folder.write_manifest(grid.keys, cells)
    failures = _run(chosen, folder, block, jobs)
    # Of the jobs of an array, the last one reports.
    if index is None or all(folder.status(cell) in ("complete", "failed") for cell in cells):
        _report(cells, folder)
    if failures:
        raise RunStopped(f"{failures} of {len(chosen)} cells failed. The same command tries them again.")


def _run(cells: list[Cell], folder: SweepFolder, launcher: Block, jobs: int | None) -> int:
    """Returns how many failed."""
    from qabandit.sweep.running import run_cells, unfinished

    left = unfinished(cells, folder)
    print(f"Cells: {len(left)} to run and {len(cells) - len(left)} finished, in {folder.path}", file=sys.stderr)
    numbers, errors = count(1), []

    def ended(cell: Cell, error: str | None) -> None:
        errors.append(error)
        summary = folder.summary(cell) if error is None else None
        outcome = summary.comparison if summary else f"failed: {error}"
        print(f"[{next(numbers)}/{len(left)}] {folder.place(cell).name}  {outcome}", file=sys.stderr)

    if left:
        run_cells(left, folder, launcher.build(), jobs, ended)
    return sum(error is not None for error in errors)


def _report(cells: list[Cell], folder: SweepFolder) -> None:
    from qabandit.report import print_tables, write_report
    from qabandit.runs.folder import REPORT

    if not any(folder.status(cell) == "complete" for cell in cells):
        return
    passages = all(cell.draft.validate().report.passages for cell in cells)
    with folder.lock():
        write_report([folder.path], folder.path / REPORT, passages, exports=True)
    print_tables([folder.path])
    print(f"\nSweep   {folder.path}\nReport  {folder.path / REPORT}")
