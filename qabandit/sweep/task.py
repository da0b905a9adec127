"""A cell as a launcher gets it: something to send to another process and run there."""

import gc
import sys
import traceback
from contextlib import chdir
from dataclasses import dataclass, field
from pathlib import Path
from time import monotonic

from qabandit.core.errors import RunStopped, UserError
from qabandit.core.progress import Progress
from qabandit.sweep.cells import Cell
from qabandit.sweep.hashes import cell_hash
from qabandit.workbench import run_recipe

SECONDS_BETWEEN_LINES = 60


@dataclass(frozen=True)
class CellTask:
    cell: Cell
    out: Path
    warm_starts: Path | None
    directory: Path = field(default_factory=Path.cwd)
    """What the recipe's paths are relative to."""

    @property
    def name(self) -> str:
        return self.out.name

    def run(self) -> str | None:
        try:
            with chdir(self.directory):
                recipe = self.cell.draft.validate()
                if cell_hash(recipe, self.cell.settings) != self.cell.hash:
                    raise UserError("A plugin or a default has changed since the sweep began. Run the sweep again.")
                run_recipe(recipe, self.out, True, _Occasional(self.name), self.warm_starts)
        except (UserError, RunStopped, OSError) as error:
            return str(error)
        except Exception as error:
            traceback.print_exc()
            return f"{type(error).__name__}: {error}"
        finally:
            gc.collect()  # This process runs the next cell too, and a model has reference cycles.
        return None


class _Occasional(Progress):
    """Several cells share one terminal, so only a long one says where it is."""

    def __init__(self, cell: str) -> None:
        self.cell, self.printed = cell, monotonic()

    def stage(self, name: str, done: int, total: int) -> None:
        if monotonic() - self.printed >= SECONDS_BETWEEN_LINES:
            self.printed = monotonic()
            print(f"{self.cell}: {name} {done:,}/{total:,}", file=sys.stderr, flush=True)
