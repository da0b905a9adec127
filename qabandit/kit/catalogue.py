"""What `qabandit plugins` shows: the components that a recipe can use, and why it cannot use the others."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from textwrap import fill
from typing import Any

from qabandit.core.components import API_VERSION, KINDS, Kind
from qabandit.core.errors import UserError
from qabandit.kit.options import Option, describe_options
from qabandit.registry.discovery import Entry, Registry
from qabandit.registry.kinds import BASE_OPTIONS


@dataclass(frozen=True)
class Listed:
    entry: Entry
    options: list[Option]

    @property
    def own_options(self) -> list[Option]:
        shared = shared_options(self.entry.kind)
        return [option for option in self.options if option not in shared]


@dataclass
class Catalogue:
    components: list[Listed] = field(default_factory=list)
    problems: list[dict[str, str]] = field(default_factory=list)

    def of_kind(self, kind: Kind) -> list[Listed]:
        return [listed for listed in self.components if listed.entry.kind == kind]


def shared_options(kind: Kind) -> list[Option]:
    return describe_options(BASE_OPTIONS[kind])


def catalogue(registry: Registry) -> Catalogue:
    found = Catalogue()
    for package, why in registry.broken.items():
        found.problems.append({"package": package, "message": f"The plugin {package} failed to load: {why}"})
    for entry in sorted(registry.entries, key=lambda entry: (KINDS.index(entry.kind), entry.component.name)):
        try:
            registry.find(entry.kind, entry.component.name)
            found.components.append(Listed(entry, describe_options(entry.component.options)))
        except UserError as error:
            found.problems.append({"package": entry.package, "message": str(error)})
        except Exception as error:  # A plugin's default factory may raise anything.
            message = f"The options of the {entry} cannot be described: {error}"
            found.problems.append({"package": entry.package, "message": message})
    return found


def as_mapping(found: Catalogue) -> dict[str, Any]:
    components = [
        {
            "kind": listed.entry.kind,
            "name": listed.entry.component.name,
            "package": listed.entry.package,
            "summary": listed.entry.component.summary,
            "options": [asdict(option) for option in listed.options],
        }
        for listed in found.components
    ]
    return {"api": API_VERSION, "components": components, "problems": found.problems}


def as_lines(found: Catalogue, width: int) -> Iterator[tuple[str, str]]:
    """Each line with its style."""

    def options(rows: list[Option]) -> Iterator[tuple[str, str]]:
        for option in rows:
            setting = f"{option.key} (required)" if option.required else f"{option.key}={option.shown_default}"
            line = f"    {setting:<26}  {option.help or option.type}"
            yield fill(line, max(width, 60), subsequent_indent=" " * 32, break_on_hyphens=False), ""

    for kind in filter(found.of_kind, KINDS):
        yield f"{kind.capitalize()}s", "bold underline"
        if shared := shared_options(kind):
            yield f"  Every {kind} takes:", "bold"
            yield from options(shared)
        for listed in found.of_kind(kind):
            yield f"  {listed.entry.component.name} ({listed.entry.package})  {listed.entry.component.summary}", "bold"
            yield from options(listed.own_options)
        yield "", ""
    if found.problems:
        yield "Problems", "bold underline"
        for message in dict.fromkeys(problem["message"] for problem in found.problems):
            yield f"  {message}", "red"
