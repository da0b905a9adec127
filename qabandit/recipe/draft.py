"""A recipe on its way to validation: a file, then flags, then `key=value`, with the origin of each key."""

import copy
import io
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from qabandit.core.errors import UserError
from qabandit.recipe.errors import Location, validated
from qabandit.recipe.overrides import names_a_component, parse_override, set_key
from qabandit.recipe.safe_yaml import BadYaml, from_yaml
from qabandit.recipe.schema import Recipe
from qabandit.registry.discovery import Registry, installed

LARGEST_RECIPE_BYTES = 200_000
_READING_OPTIONS = {
    "log": ("columns", "no_answer", "sheet", "ratings"),
    "dataset": ("columns", "no_answer", "sheet", "blank"),
}


@dataclass(frozen=True)
class Draft:
    mapping: dict[str, Any] = field(default_factory=dict)
    origins: dict[str, str] = field(default_factory=dict)
    """Where each dotted key was last set, such as "recipe.yaml:4". The empty key is the whole recipe."""

    @classmethod
    def read(cls, path: Path) -> Draft:
        if path.stat().st_size > LARGEST_RECIPE_BYTES:
            raise UserError(f"{path} is too large to be a recipe. The limit is {LARGEST_RECIPE_BYTES:,} bytes.")
        try:
            mapping, lines = from_yaml(path.read_bytes())
        except BadYaml as error:
            raise UserError(f"{path}{f':{error.line}' if error.line else ''}: {error}") from None
        if not isinstance(mapping, dict):
            raise UserError(f"{path}: A recipe is a mapping of keys such as `dataset`, `backbone` and `learner`.")
        return cls(mapping, {"": str(path), **{key: f"{path}:{line}" for key, line in lines.items()}})

    def set(self, key: str, value: Any, origin: str) -> Draft:
        mapping = copy.deepcopy(self.mapping)
        set_key(mapping, key, value)
        origins = self.origins | {f"{key}.use": origin, key: origin}
        if not names_a_component(value):
            origins = {known: place for known, place in origins.items() if not known.startswith(f"{key}.")}
        return Draft(mapping, origins)

    def with_flags(self, flags: Iterable[tuple[str, str, Any]]) -> Draft:
        """Set each (flag, key, value) whose value is not None."""
        draft = self
        for flag, key, value in flags:
            draft = draft if value is None else draft.set(key, value, origin=f"in {flag}")
        return draft

    def with_default_model(self, model: str) -> Draft:
        """Name this model, unless the draft has one already or another kind of backbone."""
        block = self.mapping.get("backbone", {})
        block = block if isinstance(block, dict) else {"use": block}
        if "model" in block or block.get("use", "transformers") != "transformers":
            return self
        return self.set("backbone.model", model, origin="by default")

    def override(self, overrides: Iterable[str]) -> Draft:
        draft = self
        for override in overrides:
            key, value = parse_override(override)
            draft = draft.set(draft._full_key(key), value, origin=f"in {override}")
        return draft

    def _full_key(self, key: str) -> str:
        """Messages about a file name its options as `columns.start` or `blank`, so those work as they are written."""
        name = key.partition(".")[0]
        owners = [owner for owner, options in _READING_OPTIONS.items() if name in options and self.mapping.get(owner)]
        if len(owners) > 1:
            raise UserError(f"Both the log and the labelled data have `{name}`. Write log.{key} or dataset.{key}.")
        return f"{owners[0]}.{key}" if owners else key

    def locate(self, location: Location) -> str | None:
        """The origin of the longest known part of a key."""
        keys = (".".join(map(str, location[:depth])) for depth in range(len(location), -1, -1))
        return next((self.origins[key] for key in keys if key in self.origins), None)

    def registry(self) -> Registry:
        files = self.mapping.get("plugins")
        if files and isinstance(files, list) and all(isinstance(file, str) for file in files):
            return Registry(map(Path, files))
        return installed()

    def validate(self) -> Recipe:
        mapping = dict(self.mapping)
        # Options with no `use` belong to the default component.
        defaults = {key: Recipe.model_fields[key].default for key in ("backbone", "reward", "learner")}
        for key, default in (defaults | {"retrieval": "bm25"}).items():
            if isinstance(mapping.get(key), dict):
                mapping[key] = {"use": default, **mapping[key]}
        return validated(Recipe, mapping, self.registry(), self.locate)


def to_yaml(mapping: Mapping[str, Any]) -> str:
    yaml = YAML(typ="safe", pure=True)
    yaml.default_flow_style = False
    yaml.representer.sort_base_mapping_type_on_output = False
    text = io.StringIO()
    yaml.dump(dict(mapping), text)
    return text.getvalue()
