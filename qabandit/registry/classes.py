"""A class that a program puts straight into a recipe, with no hook: `{"learner": MyLearner}`."""

import hashlib
import inspect
from collections.abc import Iterable
from pathlib import Path
from types import CellType, CodeType, FunctionType, get_original_bases
from typing import get_args

from qabandit.core.components import Component, Kind, Options
from qabandit.core.errors import UserError
from qabandit.registry.discovery import Entry
from qabandit.registry.kinds import BASE_OPTIONS, flaw_of


def entry_of(kind: Kind, implementation: type) -> Entry:
    """It is named after the class. Its options are those in its brackets, as in `Learner[MyOptions]`."""
    if flaw := flaw_of(kind, implementation):
        raise UserError(flaw)
    arguments = (
        given for own in implementation.__mro__ for base in get_original_bases(own) for given in get_args(base)
    )
    options = next((given for given in arguments if inspect.isclass(given) and issubclass(given, Options)), None)
    component = Component(implementation.__name__, "", options or BASE_OPTIONS[kind], implementation)
    version = hashlib.sha256(repr(_behaviour(implementation, implementation.__module__)).encode()).hexdigest()
    return Entry(kind, component, implementation.__module__, version, from_class=True).checked()


def _behaviour(value: object, module: str, within: tuple[int, ...] = ()) -> object:
    """A class's code, with the constants and helpers of its module that it uses. A notebook has no file to hash.

    It is the same in every process, also for a copy that was sent to a sweep's worker.
    """
    if isinstance(value, str | bytes | int | float | Path | None):
        return value
    if id(value) in within:
        return ...
    found = [_behaviour(part, module, (*within, id(value))) for part in _parts(value, module)]
    return sorted(found, key=repr) if isinstance(value, set | frozenset) else found


def _parts(value: object, module: str) -> Iterable[object]:
    match value:
        case tuple() | list() | set() | frozenset():
            return value
        case dict():
            return value.items()
        case CodeType():
            return value.co_code, value.co_names, value.co_consts
        case property(fget=function) | staticmethod(__func__=function) | classmethod(__func__=function):
            return [function]
        case FunctionType(__module__=home) if home == module:
            used = {name: value.__globals__[name] for name in _names(value.__code__) if name in value.__globals__}
            cells = zip(value.__code__.co_freevars, value.__closure__ or (), strict=True)
            enclosed = [cell.cell_contents for name, cell in cells if name[:2] != "__" and cell != CellType()]
            return value.__code__, value.__defaults__, value.__kwdefaults__, used, enclosed
        case type(__module__=home) if home == module and not issubclass(value, Options):
            # Python's own notes on a class, such as the line that it starts on, do not count.
            members = sorted(vars(value).items())
            return *value.__bases__, *((n, item) for n, item in members if n[:2] != "__" or inspect.isfunction(item))
        case type() | FunctionType():
            return value.__module__, value.__name__
    return ()


def _names(code: CodeType) -> list[str]:
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return [*code.co_names, *(name for nested in inner for name in _names(nested))]
