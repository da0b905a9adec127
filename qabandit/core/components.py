"""How a plugin describes what it offers, without loading it."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, Self, get_args

import pluggy
from pydantic import BaseModel, ConfigDict, Field, ModelWrapValidatorHandler, ValidationError, model_validator
from pydantic_core import ErrorDetails, InitErrorDetails, PydanticCustomError

from qabandit.core.errors import suggest

API_VERSION = 1

Kind = Literal["dataset", "reward", "learner", "backbone", "retriever", "tracker", "launcher"]
KINDS: tuple[Kind, ...] = get_args(Kind)

hookimpl = pluggy.HookimplMarker("qabandit")


class Options(BaseModel):
    """The base of every options class. An unknown key is an error, and a field's docstring is its help text."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        validate_default=True,
        use_attribute_docstrings=True,
        allow_inf_nan=False,
        defer_build=True,
    )

    def __init_subclass__(cls, **config: Any) -> None:
        super().__init_subclass__(**config)
        # A notebook's class has no file. Pydantic would look for its docstrings in that of whatever program is running.
        if cls.__module__ == "__main__" and "__firstlineno__" in vars(cls):
            delattr(cls, "__firstlineno__")

    @model_validator(mode="wrap")
    @classmethod
    def _name_valid_keys(cls, data: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        """Add the nearest valid name to pydantic's error for an unknown key."""
        try:
            return validate(data)
        except ValidationError as invalid:
            raise mistakes(*((error["loc"], _explain(error, cls)) for error in invalid.errors())) from None


def optional(default: Any, **limits: Any) -> Any:
    """A field that is written out only when it is not at its default, so adding one changes no stored recipe."""
    return Field(default, exclude_if=lambda value: value == default, **limits)


def mistakes(*found: tuple[tuple[int | str, ...], str]) -> ValidationError:
    """A validation error from (location, message) pairs."""
    details = [
        InitErrorDetails(type=PydanticCustomError("mistake", "{text}", {"text": text}), loc=location, input=None)
        for location, text in found
    ]
    return ValidationError.from_exception_data("options", details)


def _explain(error: ErrorDetails, options: type[Options]) -> str:
    match error["type"]:
        case "mistake":
            return error["msg"]
        case "extra_forbidden":
            return f"Unknown key. {suggest(str(error['loc'][-1]), options.model_fields)}"
        case "missing":
            return "This key is required."
        case "value_error":
            return error["msg"].removeprefix("Value error, ")
        case "model_type":
            return f"Expected a mapping, not {error['input']!r}. Its keys: {', '.join(options.model_fields)}."
        case "literal_error":
            choices = error["ctx"]["expected"].replace(" or ", ", ").replace("'", "").split(", ")
            return f"{error['input']!r} is not valid here. {suggest(str(error['input']), choices)}"
        case _:
            return f"{error['msg']}, not {error['input']!r}."


@dataclass(frozen=True)
class Component:
    """One dataset, reward, learner, backbone, retriever, tracker or launcher that a recipe can name."""

    name: str
    summary: str
    options: type[Options]
    implementation: str | Callable[..., Any]
    """A class that is called with the options, or "module:Class" to import it only when a run starts."""
    api: int = 1
    """The version of `qabandit.api` that the component was written for."""

    def load(self) -> Callable[..., Any]:
        if callable(self.implementation):
            return self.implementation
        loaded: Callable[..., Any] = pkgutil.resolve_name(self.implementation)
        return loaded


class Stateful:
    """Something whose state goes into checkpoints. Override both methods if yours changes during a run."""

    def state_dict(self) -> dict[str, Any]:
        """Numbers, strings, tensors, and lists and dicts of them."""
        return {}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Continue from what `state_dict` returned."""
