"""YAML, read within limits: a few lines of aliases can otherwise stand for more than the memory holds."""

from collections.abc import Iterator
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode

LEVELS = 32
VALUES = 100_000
CHARACTERS = 1_000_000
_LONGEST_KEY = 200
_TOO_DEEP = f"This is nested more than {LEVELS} levels deep, which is the limit."


class BadYaml(Exception):
    """The message is a sentence about the cause."""

    def __init__(self, reason: str, mark: Any = None) -> None:
        super().__init__(reason)
        self.line: int | None = mark and mark.line + 1


def from_yaml(text: str | bytes) -> tuple[Any, dict[str, int]]:
    """The value, and the line of each dotted key in it. Raises `BadYaml`."""
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor, yaml.max_depth = _Constructor, LEVELS
    try:
        root = yaml.compose(text)
        if root is None:
            return None, {}
        lines = _lines(root)
        return _unshared(yaml.constructor.construct_document(root)), lines
    except MaxDepthExceededError as error:
        raise BadYaml(_TOO_DEEP, error.problem_mark) from None
    except BadYaml:
        raise
    except Exception as error:  # Besides its own errors, ruamel lets through those of int(), chr() and assert.
        problem, mark = getattr(error, "problem", error), getattr(error, "problem_mark", None)
        raise BadYaml(f"This is not valid YAML: {problem!s:.300}", mark) from None


class _Constructor(SafeConstructor):
    def construct_object(self, node: Any, deep: bool = False) -> Any:
        try:
            value = super().construct_object(node, deep)
            if isinstance(value, int):
                float(value)  # A number beyond this could not even be printed in a message.
        except ValueError, KeyError, IndexError, OverflowError:
            problem = f"{node.value!r:.40} is not a usable {node.tag.rpartition(':')[2]}."
            raise MarkedYAMLError(problem=problem, problem_mark=node.start_mark) from None
        return value


# No option is a date, but a folder or a sheet may be named after one.
_Constructor.add_constructor("tag:yaml.org,2002:timestamp", SafeConstructor.construct_yaml_str)


def _lines(root: Node) -> dict[str, int]:
    """Refuses a document that is too large with its aliases written out, before anything else walks it."""
    lines: dict[str, int] = {}
    characters = 0
    for count, (key, marked, node) in enumerate(_descendants(root, "", ()), 1):
        lines[key] = marked.start_mark.line + 1
        characters += len(node.value) if isinstance(node, ScalarNode) else 0
        if count > VALUES or characters > CHARACTERS:
            limit = f"{VALUES:,} values or {CHARACTERS:,} characters"
            raise BadYaml(f"With its aliases written out, this is over the limit of {limit}.")
    return lines


def _descendants(node: Node, prefix: str, outer: tuple[Node, ...]) -> Iterator[tuple[str, Node, Node]]:
    """Each key and value inside, with its dotted key and the node that says on which line that stands."""
    if isinstance(node, ScalarNode):
        return
    if node in outer:
        raise BadYaml("This value holds an alias of itself.", node.start_mark)
    if len(outer) >= LEVELS:
        raise BadYaml(_TOO_DEEP, node.start_mark)
    for index, item in enumerate(node.value):
        children = item if isinstance(node, MappingNode) else [item]
        named = isinstance(node, MappingNode) and isinstance(item[0], ScalarNode)
        key = f"{prefix}{item[0].value if named else index}"[:_LONGEST_KEY]
        for child in children:
            yield key, children[0], child
            yield from _descendants(child, f"{key}.", (*outer, node))


def _unshared(value: Any) -> Any:
    """YAML aliases are one object in several places, and an override must change only one of them."""
    if isinstance(value, dict):
        return {key: _unshared(item) for key, item in value.items()}
    return [_unshared(item) for item in value] if isinstance(value, list) else value
