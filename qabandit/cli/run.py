"""`qabandit run`"""

from pathlib import Path
from typing import TYPE_CHECKING

from qabandit.cli.arguments import Out, Overrides, RecipeName, Resume

if TYPE_CHECKING:
    from qabandit.workbench import RecipeLike


def run(recipe: RecipeName, overrides: Overrides = None, out: Out = None, resume: Resume = False) -> None:
    """Run a YAML recipe."""
    run_and_print(recipe, *overrides or [], out=out, resume=resume)


def run_and_print(recipe: RecipeLike, *overrides: str, out: Path | None, resume: bool) -> None:
    from qabandit import workbench
    from qabandit.cli.display import print_outcome

    result = workbench.run(recipe, *overrides, out=out, resume=resume)
    print_outcome(result.summary, result.path)
