"""The built-in sources of labelled questions."""

from qabandit.core.components import Component, hookimpl
from qabandit.datasets.options import DemoOptions, FilesOptions, HubOptions, MrqaOptions, PhasesOptions


@hookimpl
def qabandit_datasets() -> list[Component]:
    return [
        Component(
            "files",
            "Your own files: JSON, JSON Lines, CSV, TSV, Parquet or xlsx.",
            FilesOptions,
            "qabandit.datasets.files:Files",
        ),
        Component("hub", "A Hugging Face dataset, by name.", HubOptions, "qabandit.datasets.hub:Hub"),
        Component("mrqa", "The six MRQA domains, downloaded once.", MrqaOptions, "qabandit.datasets.mrqa:Mrqa"),
        Component("demo", "Synthetic harbour notes that need no download.", DemoOptions, "qabandit.datasets.demo:Demo"),
        Component("phases", "Several datasets, one after the other.", PhasesOptions, "qabandit.datasets.phases:Phases"),
    ]
