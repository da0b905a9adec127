"""`qabandit report`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

PATHS_HELP = "Folders with runs in or below them, or the logs of a server."
OUT_HELP = "The page. By default report.html in the one folder given or the working directory, or beside a log."
BASELINE_HELP = "Compare all else with this: a learner, another value in a table, a linked axis's choice or a run."


def report(
    paths: Annotated[list[Path], Argument(metavar="LOG_OR_RUN_OR_SWEEP...", help=PATHS_HELP)],
    out: Annotated[Path | None, Option(metavar="FILE.html", help=OUT_HELP)] = None,
    passages: Annotated[bool, Option(help="Show examples in their passages, or nothing of the data.")] = True,
    baseline: Annotated[str | None, Option(metavar="LABEL", help=BASELINE_HELP)] = None,
) -> None:
    """Compare runs and sweeps on one page, with exports beside it. For a log, write the server's status page."""
    from qabandit.core.errors import UserError
    from qabandit.report import write_report
    from qabandit.report.files import exports_folder
    from qabandit.runs.folder import REPORT

    if all(path.is_file() for path in paths):
        from qabandit.serve.status_page import write_log_report

        if baseline is not None:
            raise UserError("--baseline compares runs, and these are logs.")
        page, text = write_log_report(paths, out, passages)
        print(f"{text}\n\nReport   {page}")
        return
    page = out or (paths[0] if len(paths) == 1 else Path()) / REPORT
    print(write_report(paths, page, passages, exports=True, baseline=baseline))
    print(f"\nReport   {page}\nExports  {exports_folder(page)}")
