"""`qabandit run`"""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from qabandit.cli.arguments import Out, Overrides, RecipeName, Resume

if TYPE_CHECKING:
    from qabandit.recipe.draft import Draft


def run(recipe: RecipeName, overrides: Overrides = None, out: Out = None, resume: Resume = False) -> None:
    """Run a YAML recipe."""
    from qabandit.recipe.draft import Draft
    from qabandit.recipe.shipped import find_recipe

    path = find_recipe(recipe)
    run_draft(Draft.read(path).override(overrides or []), path.stem, out, resume)


def run_draft(draft: Draft, label: str, out: Path | None, resume: bool) -> None:
    from qabandit.cli.display import print_outcome, watching
    from qabandit.core.errors import UserError
    from qabandit.runs.writer import new_folder
    from qabandit.workbench import run_recipe

    recipe = draft.validate()
    if resume and out is None:
        raise UserError("--resume needs --out, the folder of the run to continue.")
    folder = out or new_folder(Path("runs"), label)
    try:
        with watching() as progress:
            summary = run_recipe(recipe, folder, resume, progress)
    finally:
        if out is None:
            with suppress(OSError):  # It goes only if the run never began.
                folder.rmdir()
    print_outcome(summary, folder)
