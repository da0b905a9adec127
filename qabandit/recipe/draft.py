"""A recipe on its way to validation: a file, then flags, then `key=value`, with the origin of each key."""

import copy
import io
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from qabandit.core.errors import UserError
from qabandit.recipe.errors import Location, validated
from qabandit.recipe.overrides import parse_override, set_key
from qabandit.recipe.schema import Recipe
from qabandit.registry.discovery import Registry, installed

LARGEST_RECIPE_BYTES = 1_000_000


@dataclass(frozen=True)
class Draft:
    mapping: dict[str, Any] = field(default_factory=dict)
    origins: dict[str, str] = field(default_factory=dict)
    """Where each dotted key was last set, such as "recipe.yaml:4". The empty key is the whole recipe."""

    @classmethod
    def read(cls, path: Path) -> Draft:
        if path.stat().st_size > LARGEST_RECIPE_BYTES:
            raise UserError(f"{path} is too large to be a recipe.")
        try:
            content = path.read_bytes()
            mapping = YAML(typ="safe", pure=True).load(content)
            root = YAML(typ="safe", pure=True).compose(content)
        except YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            place = f"{path}:{mark.line + 1}" if mark else path
            raise UserError(f"{place}: This is not valid YAML: {getattr(error, 'problem', error)}") from None
        if not isinstance(mapping, dict):
            raise UserError(f"{path}: A recipe is a mapping of keys such as `dataset`, `backbone` and `learner`.")
        return cls(_unshared(mapping), {"": str(path), **{key: f"{path}:{line}" for key, line in _lines(root)}})

    def set(self, key: str, value: Any, origin: str) -> Draft:
        mapping = copy.deepcopy(self.mapping)
        set_key(mapping, key, value)
        origins = self.origins | {f"{key}.use": origin, key: origin}
        if not isinstance(value, str):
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
            draft = draft.set(*parse_override(override), origin=f"in {override}")
        return draft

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
        for key in ("backbone", "reward", "learner"):
            if isinstance(mapping.get(key), dict):
                mapping[key] = {"use": Recipe.model_fields[key].default, **mapping[key]}
        return validated(Recipe, mapping, self.registry(), self.locate)


def to_yaml(mapping: Mapping[str, Any]) -> str:
    yaml = YAML(typ="safe", pure=True)
    yaml.default_flow_style = False
    yaml.representer.sort_base_mapping_type_on_output = False
    text = io.StringIO()
    yaml.dump(dict(mapping), text)
    return text.getvalue()


def _lines(node: Node, prefix: str = "") -> Iterable[tuple[str, int]]:
    children = []
    if isinstance(node, MappingNode):
        children = [(key.value, key, value) for key, value in node.value]
    elif isinstance(node, SequenceNode):
        children = [(index, value, value) for index, value in enumerate(node.value)]
    for name, marked, child in children:
        yield f"{prefix}{name}", marked.start_mark.line + 1
        yield from _lines(child, f"{prefix}{name}.")


def _unshared(value: Any) -> Any:
    """YAML aliases are one object in several places, and an override must change only one of them."""
    if isinstance(value, dict):
        return {key: _unshared(item) for key, item in value.items()}
    return [_unshared(item) for item in value] if isinstance(value, list) else value
