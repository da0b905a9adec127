"""Run a recipe into a run folder. `run`, `simulate`, `learn` and every cell of a sweep come through here."""

import platform
from contextlib import ExitStack, suppress
from importlib.metadata import version
from pathlib import Path
from time import perf_counter

from qabandit import __version__
from qabandit.core.errors import Interrupted
from qabandit.core.memory import explaining_shortage
from qabandit.core.progress import Progress
from qabandit.engine import defaults
from qabandit.engine.material import Material
from qabandit.engine.outcome import conclude
from qabandit.engine.recorder import Recorder
from qabandit.engine.resuming import check_same_run
from qabandit.engine.signals import stop_requests
from qabandit.engine.training import Training
from qabandit.engine.warm_start import count_unusable
from qabandit.models.model import Model
from qabandit.models.opening import open_model, seeded
from qabandit.recipe.draft import to_yaml
from qabandit.recipe.schema import Recipe
from qabandit.runs.files import write_text
from qabandit.runs.folder import CHECKPOINT, RECIPE, RunFolder
from qabandit.runs.summary import Summary
from qabandit.runs.writer import check_usable, locked, writing


def run(
    recipe: Recipe, material: Material, out: Path, resume: bool, progress: Progress, warm_starts: Path | None
) -> Summary:
    started, folder = perf_counter(), RunFolder(out)
    given = open_model(recipe.backbone, seed=recipe.seed, untrained=bool(recipe.warm_start))
    model, changes = defaults.fitted(given, recipe, material)
    material.notes += changes
    if recipe.warm_start:
        material.leave_out(
            count_unusable(model, material.warm_start), "warm start", "the model cannot give this answer"
        )
    recipe = defaults.resolved(recipe, material, given, model)
    settings = recipe.model_dump(mode="json")

    with ExitStack() as stack:
        stack.enter_context(locked(out))
        check_usable(out, resume)
        check_same_run(folder, settings, material.fingerprints)
        earlier = folder.summary() if folder.exists else Summary()
        if earlier.status == "complete":
            (out / CHECKPOINT).unlink(missing_ok=True)
            return earlier
        stop = stack.enter_context(stop_requests())
        summary = _opening_summary(material, model)
        # A resumed run finds its settings worked out already, and keeps its format until it is complete.
        summary.notes, summary.format = earlier.notes or summary.notes, earlier.format
        folder.write_summary(summary)
        write_text(out / RECIPE, to_yaml(settings))
        try:
            trackers = [block.build() for block in recipe.trackers]
            for tracker in trackers:
                stack.callback(tracker.close)
            recorder = Recorder(stack.enter_context(writing(out, private=bool(recipe.log))), trackers, progress)
            recorder.seconds["loading"] = perf_counter() - started
            training = Training(recipe, material, model, recorder)
            with seeded(recipe.seed), explaining_shortage(model.backbone.chunk_tokens):
                summary = conclude(training, training.run(stop, warm_starts), summary)
        except Exception as error:
            summary.status = "interrupted" if isinstance(error, Interrupted) else "failed"
            summary.error = str(error) or type(error).__name__
            with suppress(OSError):  # A full disk may be the very cause.
                folder.write_summary(summary)
            raise
        folder.write_summary(summary)
        (out / CHECKPOINT).unlink(missing_ok=True)
    return summary


def _opening_summary(material: Material, model: Model) -> Summary:
    libraries = {name: version(name) for name in ("torch", "transformers")}
    return Summary(
        synthetic=material.synthetic,
        notes=list(material.notes),
        counts={"repaired": material.audit.repaired, "skipped": material.audit.skipped},
        versions={"qabandit": __version__, "python": platform.python_version(), **libraries},
        device=str(next(model.backbone.module.parameters()).device),
        precision=model.backbone.precision,
        retrieval=material.recall,
        fingerprints=material.fingerprints,
    )
