"""The pages' templates. Every value is escaped."""

from jinja2 import Environment, PackageLoader, StrictUndefined

_TEMPLATES = Environment(
    loader=PackageLoader("qabandit.serve"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
)


def render(template: str, **values: object) -> str:
    return _TEMPLATES.get_template(template).render(values)
