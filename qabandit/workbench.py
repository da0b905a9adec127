"""A whole run from a recipe: the data, the engine, the report."""

from collections.abc import Mapping
from contextlib import nullcontext, suppress
from os import PathLike
from pathlib import Path
from typing import Any

from qabandit.core.errors import UserError
from qabandit.core.progress import Progress
from qabandit.engine.material import gather
from qabandit.engine.resuming import as_begun
from qabandit.recipe.draft import Draft
from qabandit.recipe.schema import Recipe
from qabandit.recipe.shipped import find_recipe
from qabandit.report import write_report
from qabandit.runs.folder import REPORT, SUMMARY, RunFolder
from qabandit.runs.result import RunResult
from qabandit.runs.summary import Summary
from qabandit.runs.writer import check_usable, new_folder
from qabandit.watching import watching

type RecipeLike = str | PathLike[str] | Mapping[str, Any] | Draft


def run(
    recipe: RecipeLike,
    *overrides: str,
    out: str | PathLike[str] | None = None,
    resume: bool = False,
    progress: bool = True,
) -> RunResult:
    """Run a recipe: a YAML file, a shipped recipe's name or a mapping. Overrides are `key=value`, as in the shell.

    `out` is the run folder, by default a new one under `runs/`. With `resume`, a run in it is continued.
    """
    draft = draft_of(recipe)
    validated = draft.override(overrides).validate()
    if resume and out is None:
        raise UserError("--resume needs --out, the folder of the run to continue.")
    folder = new_folder(Path("runs"), Path(draft.origins.get("", "run")).stem) if out is None else Path(out)
    try:
        with watching() if progress else nullcontext() as watcher:
            run_recipe(validated, folder, resume, watcher)
    finally:
        if out is None:
            with suppress(OSError):  # It goes only if the run never began.
                folder.rmdir()
    return RunResult(folder)


def draft_of(recipe: RecipeLike) -> Draft:
    if isinstance(recipe, Draft):
        return recipe
    return Draft(dict(recipe)) if isinstance(recipe, Mapping) else Draft.read(find_recipe(str(Path(recipe).as_posix())))


def run_recipe(
    recipe: Recipe, out: Path, resume: bool = False, progress: Progress | None = None, warm_starts: Path | None = None
) -> Summary:
    """`warm_starts` is a folder in which runs share the warm starts that they have in common."""
    check_usable(out, resume)
    recipe = as_begun(recipe, RunFolder(out))
    material = gather(recipe)

    from qabandit.engine import run as engine  # Torch takes seconds to load, so mistakes in the data come first.

    summary = engine.run(recipe, material, out, resume, progress or Progress(), warm_starts)
    if recipe.report.write:
        try:
            _refresh_report(out, recipe.report.passages)
        except Exception as error:  # The run is complete and on disk, whatever becomes of its page.
            summary.notes.append(f"No report was written ({error!r}). `qabandit report {out}` tries again.")
            with suppress(OSError):
                RunFolder(out).write_summary(summary)
    return summary


def _refresh_report(out: Path, passages: bool) -> None:
    """Write the page unless there is one from after the run ended."""
    page = out / REPORT
    if not page.exists() or page.stat().st_mtime < (out / SUMMARY).stat().st_mtime:
        write_report([out], page, passages)
