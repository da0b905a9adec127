"""A block is `{use: name, ...options}` in a recipe: a component together with its validated options."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

from pydantic import Field, PlainSerializer, PlainValidator, ValidationInfo, WithJsonSchema

from qabandit.core.components import Kind, Options, mistakes
from qabandit.core.errors import UserError, suggest
from qabandit.registry.discovery import Entry, Registry, installed


@dataclass(frozen=True)
class Block:
    entry: Entry
    options: Options

    @property
    def name(self) -> str:
        return self.entry.component.name

    def load(self) -> Any:
        """Import the implementation."""
        try:
            return self.entry.component.load()
        except Exception as error:  # Importing runs a plugin's code, which may raise anything.
            raise UserError(f"The {self.entry} failed to load: {type(error).__name__}: {error}") from error

    def build(self, *arguments: Any) -> Any:
        """A new instance of the implementation."""
        return self.load()(self.options, *arguments)

    def with_options(self, **changes: Any) -> Block:
        return Block(self.entry, self.options.model_copy(update=changes))

    def to_mapping(self) -> dict[str, Any]:
        return {"use": self.name, **self.options.model_dump(mode="json")}


def resolve(kind: Kind, value: object, registry: Registry | None = None) -> Block:
    """Validate a name or a mapping. Raises pydantic's `ValidationError`, with every mistake in it."""
    if isinstance(value, Block):
        return value
    registry = registry or installed()
    given = {"use": value} if isinstance(value, str) else value
    if not isinstance(given, Mapping) or not isinstance(given.get("use"), str):
        choices = suggest("", registry.names(kind))
        raise mistakes(((), f"Name a {kind}, alone or as `use:` beside its options. {choices}"))
    try:
        entry = registry.find(kind, given["use"])
    except UserError as error:
        raise mistakes((("use",), str(error))) from None
    options = {key: option for key, option in given.items() if key != "use"}
    return Block(entry, entry.component.options.model_validate(options, context=registry))


def _validate(kind: Kind, value: object, info: ValidationInfo) -> Block:
    return resolve(kind, value, info.context)


def _of(kind: Kind) -> tuple[object, ...]:
    schema = WithJsonSchema({"x-component": kind})
    return PlainValidator(partial(_validate, kind)), PlainSerializer(Block.to_mapping), schema


# Field types. An options class that holds one, as `noisy-user` holds its judge, gets it validated and resolved.
DatasetBlock = Annotated[Block, *_of("dataset")]
RewardBlock = Annotated[Block, *_of("reward")]
LearnerBlock = Annotated[Block, *_of("learner")]
BackboneBlock = Annotated[Block, *_of("backbone")]
TrackerBlock = Annotated[Block, *_of("tracker")]
LauncherBlock = Annotated[Block, *_of("launcher")]


def named(name: str) -> Any:
    """The default of a block field: the component of this name, with its own defaults."""
    return Field(name)
