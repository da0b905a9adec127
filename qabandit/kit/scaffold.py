"""Write a new plugin package: templates/package, with the templates of one kind over it."""

import re
from importlib.metadata import distributions
from pathlib import Path
from string import Template

from qabandit.core.components import API_VERSION
from qabandit.core.errors import UserError
from qabandit.datasets.options import MRQA_DOMAINS
from qabandit.registry.discovery import installed

TEMPLATES = Path(__file__).with_name("templates")
PREFIX = "qabandit-"
LONGEST_NAME = 40

_NAME = re.compile(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*")
_FIRST_RUNS = {
    "dataset": "qabandit simulate --domain {} --model lexical",
    "reward": "qabandit run quick reward={}",
    "learner": "qabandit run quick learner={}",
    "backbone": "qabandit run quick backbone={} warm_start.examples=64",
    "retriever": 'qabandit ask "Where is the code?" --docs . --model lexical retrieval={}',
}


def new_package(name: str, kind: str, out: Path | None = None) -> tuple[Path, str]:
    """Returns the package's folder, and a command that uses its component."""
    name = re.sub(r"^qabandit[-_]", "", name)
    package = PREFIX + name.replace("_", "-")
    _check_name(name, kind, package)
    # A folder called NAME would hide the component from `--domain NAME` and `--model NAME`.
    folder = out or Path(package)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder} already exists. Choose another name, or another folder with --out.")
    module, first_run = package.replace("-", "_"), _FIRST_RUNS[kind].format(name)
    fields = {"name": name, "kind": kind, "package": package, "module": module, "api": API_VERSION, "run": first_run}
    for root in (TEMPLATES / "package", TEMPLATES / kind):
        for template in root.rglob("*.tmpl"):
            target = folder / str(template.relative_to(root).with_suffix("")).replace("MODULE", module)
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("x", encoding="utf-8") as file:
                file.write(Template(template.read_text(encoding="utf-8")).substitute(fields))
    return folder, first_run


def _check_name(name: str, kind: str, package: str) -> None:
    if not _NAME.fullmatch(name) or len(name) > LONGEST_NAME:
        raise UserError(
            f"{name!r} cannot name a plugin. Use up to {LONGEST_NAME} lower-case letters and digits, with hyphens "
            "between words and a letter first, as in my-reward."
        )
    if name in ("null", "true", "false"):
        raise UserError(f"'{name}' cannot name a plugin, because a recipe would not read it as text.")
    owners = [entry.package for entry in installed().entries if (entry.kind, entry.component.name) == (kind, name)]
    if owners or (kind == "dataset" and name in MRQA_DOMAINS):
        raise UserError(f"{owners[0] if owners else 'qabandit'} already has a {kind} named '{name}'. Choose another.")
    if any(distributions(name=package)):
        raise UserError(f"A package named {package} is installed, and this one would replace it. Choose another name.")
