"""Collect components from the built-ins, installed packages and a recipe's own files."""

import hashlib
import importlib
import importlib.util
import sys
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Self

import pluggy

from qabandit.core.components import API_VERSION, KINDS, Component, Kind
from qabandit.core.errors import UserError, suggest
from qabandit.registry import hooks
from qabandit.registry.kinds import BASE_OPTIONS

BUILT_IN = (
    "qabandit.datasets",
    "qabandit.rewards",
    "qabandit.learners",
    "qabandit.backbones",
    "qabandit.retrievers",
    "qabandit.sweep",
)


@dataclass(frozen=True)
class Entry:
    kind: Kind
    component: Component
    package: str
    """The distribution's name, the path of a plugin file, or the module of a class that a recipe holds."""
    version: str = ""
    """A package's version, or the hash of a file or of a class's code. Empty for a built-in."""
    from_class: bool = False

    @property
    def from_file(self) -> bool:
        return self.package.endswith(".py")

    def checked(self) -> Self:
        """Raise unless a recipe can use it."""
        if self.component.api != API_VERSION:
            raise UserError(
                f"The {self} was written for version {self.component.api} of the plugin API, "
                f"and this qabandit has version {API_VERSION}. Upgrade whichever is older."
            )
        options, base = self.component.options, BASE_OPTIONS[self.kind]
        if not (isinstance(options, type) and issubclass(options, base)):
            raise UserError(f"The options of the {self} must be a subclass of {base.__name__}, not {options!r}.")
        return self

    def __str__(self) -> str:
        return f"{self.kind} '{self.component.name}' of {self.package}"


class Registry:
    def __init__(self, files: Iterable[Path] = (), packages: Collection[str] | None = None) -> None:
        """`packages` are the installed plugins to load: by default all of them."""
        self.entries: list[Entry] = []
        self.broken: dict[str, str] = {}
        """Why each package that could not register failed."""
        for name in BUILT_IN:
            self._add("qabandit", "", importlib.import_module(name))
        for point in entry_points(group="qabandit"):
            package, version = (point.dist.name, point.dist.version) if point.dist else (point.name, "")
            if packages is None or package in packages:
                self._try(package, version, point.load)
        for path in {path.resolve(): path for path in files}.values():
            if not path.is_file():
                raise UserError(f"The plugin file {path} does not exist.")
            self._try(str(path), file_hash(path), partial(_import_file, path))
            if str(path) in self.broken:
                raise UserError(f"The plugin file {path} failed to load: {self.broken[str(path)]}")

    @property
    def failures(self) -> str:
        """The end of a message about an unknown name, which a broken plugin may have meant to register."""
        return "".join(f"\nThe plugin {package} failed to load: {why}" for package, why in self.broken.items())

    def names(self, kind: Kind) -> list[str]:
        return sorted({entry.component.name for entry in self.entries if entry.kind == kind})

    def find(self, kind: Kind, name: str) -> Entry:
        matches = [entry for entry in self.entries if entry.kind == kind and entry.component.name == name]
        if not matches:
            raise UserError(f"There is no {kind} named '{name}'. {suggest(name, self.names(kind))}{self.failures}")
        if len(matches) > 1:
            packages = " and ".join(entry.package for entry in matches)
            raise UserError(f"The {kind} '{name}' is registered by both {packages}. Rename or uninstall one of them.")
        (entry,) = matches
        return entry.checked()

    def _try(self, package: str, version: str, load: Callable[[], object]) -> None:
        try:
            self._add(package, version, load())
        except (Exception, SystemExit) as error:  # A broken plugin fails only the recipes that use it.
            self.broken[package] = f"{type(error).__name__}: {error}"

    def _add(self, package: str, version: str, plugin: object) -> None:
        # A manager for each plugin tells which package every component, and every failure, comes from.
        manager = pluggy.PluginManager("qabandit")
        manager.add_hookspecs(hooks)
        manager.register(plugin)
        manager.check_pending()
        if not manager.get_hookcallers(plugin):
            raise TypeError("it has no hook. Mark a function such as qabandit_rewards with @hookimpl")
        found = []
        for kind in KINDS:
            for components in getattr(manager.hook, f"qabandit_{kind}s")():
                if not isinstance(components, list | tuple) or not all(isinstance(c, Component) for c in components):
                    raise TypeError(f"qabandit_{kind}s must return a list of Component")
                found += [Entry(kind, component, package, version) for component in components]
        self.entries += found


@cache
def installed() -> Registry:
    """The built-ins and the installed plugins."""
    return Registry()


def file_hash(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _import_file(path: Path) -> ModuleType:
    name = f"qabandit_plugin_{path.stem}_{file_hash(path)[:12]}"
    if name in sys.modules:
        return sys.modules[name]
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None or spec.loader is None:
        raise ImportError("it is not a Python file")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    return module
