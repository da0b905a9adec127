"""Put a study's finding, tables and figures together: as a page, as files beside it, and as text."""

from base64 import b64encode
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import quote

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from qabandit import __version__
from qabandit.report.canvas import Chart
from qabandit.report.examples import examples_table, samples
from qabandit.report.figures import charts
from qabandit.report.files import write_files
from qabandit.report.finding import cautions, finding, notes
from qabandit.report.formats import Table
from qabandit.report.rivals import Rivals
from qabandit.report.settings import LENGTH, LOG, NAMING, heading, shown
from qabandit.report.study import Study
from qabandit.report.tables import detail_tables, identity, main_tables
from qabandit.report.text import counted
from qabandit.runs.folder import RECIPE, REPORT


def write_page(study: Study, out: Path, exports: bool) -> str:
    rivals = Rivals(study)
    found, warned, noted = list(finding(study, rivals)), list(cautions(study, rivals)), list(notes(study))
    main, details = (list(filter(None, tables)) for tables in (main_tables(study, rivals), detail_tables(study)))
    figures, examples = charts(study), samples(study)
    templates = Environment(loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined)
    templates.trim_blocks = templates.lstrip_blocks = True
    templates.filters |= {"base64": lambda data: b64encode(data).decode(), "counted": counted}
    alone = study.runs[0] if study.runs[0].recipe and not (study.runs[1:] or study.private) else None
    page = templates.get_template("page.html").render(
        {"study": study, "finding": found, "cautions": warned, "notes": noted, "shared": _shared_settings(study)},
        main=main,
        details=details,
        charts=figures,
        samples=examples,
        links={} if study.private else {run.name: _link(run.folder.path / REPORT, out) for run in study.runs},
        recipe=alone and (alone.folder.path / RECIPE).read_text("utf-8"),
        version=__version__,
    )
    files = dict(_exports(study, [*main, *details, examples_table(examples)], figures)) if exports else {}
    # Notes and errors may quote what users typed, and a run that failed early does not say whether it had a log.
    may_quote_users = not study.private and any(LOG in run.settings or run.summary.error for run in study.runs)
    write_files(out, page.encode(errors="replace"), files, may_quote_users)
    return "\n\n".join(filter(None, ["\n".join(found), *(table.plain() for table in main), "\n".join(warned + noted)]))


def _exports(study: Study, tables: Sequence[Table], figures: Sequence[Chart]) -> Iterator[tuple[str, bytes]]:
    for table in filter(None, tables):
        for suffix, text in {"csv": table.csv(), "md": table.markdown(), "tex": table.latex()}.items():
            yield f"{table.name}.{suffix}", text.encode()
    for chart in figures:
        yield from ((f"{chart.name}.{kind}", chart.render(kind)) for kind in ("svg", "pdf"))
        if chart.curves:
            runs = Table("", "", "", [identity(run, study.keys) for run in chart.curves])
            yield f"{chart.name}.csv", runs.csv(pd.concat(dict(enumerate(chart.curves.values()))).droplevel(1)).encode()


def _link(page: Path, out: Path) -> str:
    """Relative, so that it survives a move of the folder. Only on Windows can two paths have no root in common."""
    page, out = page.resolve(), out.resolve()
    reachable = page.is_file() and page.drive == out.drive
    return "./" + quote(page.relative_to(out.parent, walk_up=True).as_posix(), errors="replace") if reachable else ""


def _shared_settings(study: Study) -> dict[str, str]:
    """What names the study and is the same throughout it."""
    values = {key: {group.settings.get(key) for group in study.groups} for key in (*NAMING, LENGTH)}
    return {heading(key): shown(key, *found) for key, found in values.items() if len(found) == 1 and any(found)}
