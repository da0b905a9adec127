"""A class that a program puts straight into a recipe, with no hook: `{"learner": MyLearner}`."""

import hashlib
import inspect
from types import CodeType, get_original_bases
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
    version = hashlib.sha256(repr(_behaviour(implementation)).encode()).hexdigest()
    return Entry(kind, component, implementation.__module__, version, from_class=True).checked()


def _behaviour(value: object) -> object:
    """A class's code and constants, the same in every process. A notebook's classes have no source file to hash."""
    match value:
        case type():
            own = [vars(base) for base in value.__mro__ if not base.__module__.startswith("qabandit.")]
            return [
                (name, _behaviour(item)) for members in own for name, item in members.items() if _counts(name, item)
            ]
        case CodeType():
            return value.co_code, value.co_names, _behaviour(value.co_consts)
        case tuple():
            return [_behaviour(item) for item in value]
        case str() | int() | float():
            return value
        case property(fget=function) | staticmethod(__func__=function) | classmethod(__func__=function):
            return _behaviour(function)
    return _behaviour((value.__code__, value.__defaults__)) if inspect.isfunction(value) else None


def _counts(name: str, member: object) -> bool:
    """Not what Python itself notes about a class, such as the line that it starts on."""
    return inspect.isfunction(member) or not (name.startswith("__") or inspect.isclass(member))
