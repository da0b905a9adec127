"""A block is `{use: name, ...options}` in a recipe: a component together with its validated options."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

from pydantic import Field, PlainSerializer, PlainValidator, ValidationInfo, WithJsonSchema

from qabandit.core.components import Kind, Options, mistakes
from qabandit.core.errors import UserError, suggest
from qabandit.registry.classes import entry_of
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
    """Validate a name, a class or a mapping. Raises pydantic's `ValidationError`, with every mistake in it."""
    if isinstance(value, Block):
        return value
    registry = registry or installed()
    given = {"use": value} if isinstance(value, str | type) else value
    if not isinstance(given, Mapping) or not isinstance(use := given.get("use"), str | type):
        choices = suggest("", registry.names(kind))
        raise mistakes(((), f"Name a {kind}, alone or as `use:` beside its options. {choices}"))
    try:
        entry = registry.find(kind, use) if isinstance(use, str) else entry_of(kind, use)
    except UserError as error:
        raise mistakes((("use",), str(error))) from None
    options = {key: option for key, option in given.items() if key != "use"}
    return Block(entry, entry.component.options.model_validate(options, context=registry))


def entries_in(value: object) -> Iterator[Entry]:
    """The components of a recipe or a block, with those that their options hold."""
    match value:
        case Block(entry, options):
            yield entry
            yield from entries_in(options)
        case Options() | dict():
            yield from entries_in(list(dict(value).values()))
        case list() | tuple():
            for item in value:
                yield from entries_in(item)


def class_versions(value: object) -> dict[str, str]:
    """A hash of the code of each class in a recipe, which its name alone does not tell from a new definition."""
    return {f"class {entry.component.name}": entry.version for entry in entries_in(value) if entry.from_class}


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
RetrieverBlock = Annotated[Block, *_of("retriever")]
TrackerBlock = Annotated[Block, *_of("tracker")]
LauncherBlock = Annotated[Block, *_of("launcher")]


def named(name: str) -> Any:
    """The default of a block field: the component of this name, with its own defaults."""
    return Field(name)
