"""Write a page and its exports in place of an earlier report's, and of nothing else."""

import re
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path

from qabandit.core.errors import UserError
from qabandit.runs.files import replacing, write_text

# Among the exports, the hash and the name of each one that a report wrote.
RECEIPTS = ".qabandit-exports"
_OUR_PAGE = re.compile('<!doctype html>.*? · qabandit</title>.*?<p class="kicker">'.encode(), re.DOTALL)
_FIRST_EXPORTS = re.compile(
    r"(results|learners|unfinished|scores|data|settings|runs|examples)\.(csv|md|tex)"
    r"|(learning-curves|rating-bounds|regret|ratings|adaptation|noise|sensitivity|by-.+)\.(svg|pdf)"
)
_FIRST_MARKS = re.compile(rb"^% Needs \\usepackage\{booktabs,graphicx\}\.\n|<dc:title>Matplotlib")


def exports_folder(page: Path) -> Path:
    return page.with_name(f"{page.stem}-files")


def write_files(page: Path, content: bytes, exports: Mapping[str, bytes], owner_only: bool) -> None:
    """Nothing is written unless all can be. Earlier exports go, since they would be taken for this page's."""
    if page.suffix.lower() not in (".html", ".htm") or page.is_dir():
        raise UserError(f"Cannot write the report to {page}. Name a file that ends in .html.")
    folder = exports_folder(page)
    files = {page: content} | {folder / name: data for name, data in exports.items()}
    earlier, edited = _earlier_exports(folder)
    ours = earlier | ({page} if page.is_file() and _OUR_PAGE.match(page.read_bytes().strip()) else set())
    for path in (*files, *edited):
        if path.is_symlink() or (path.exists() and path not in ours):
            raise UserError(f"{path} is not as a report wrote it, so it stays. Move it, or choose another --out.")
    receipts = [_receipt(name, data) for name, data in exports.items()]
    if earlier or exports:  # For now they cover both reports, so that a write that is cut short can be made again.
        folder.mkdir(parents=True, exist_ok=True)
        both = receipts + [_receipt(path.name, path.read_bytes()) for path in earlier]
        write_text(folder / RECEIPTS, "".join(both), owner_only)
    page.parent.mkdir(parents=True, exist_ok=True)
    for path, data in files.items():
        with replacing(path, owner_only) as partial:
            partial.write_bytes(data)
    for path in earlier - files.keys():
        path.unlink()
    if earlier:
        write_text(folder / RECEIPTS, "".join(receipts), owner_only)


def _earlier_exports(folder: Path) -> tuple[set[Path], set[Path]]:
    """Those that are as a report wrote them, and those that have been edited since."""
    files = {path for path in folder.glob("*.*") if path.is_file() and not path.is_symlink()}
    if folder / RECEIPTS in files:
        receipts = (folder / RECEIPTS).read_text("utf-8")
        listed = {path for path in files if f" {path.name}\n" in receipts}
        intact = {path for path in listed if _receipt(path.name, path.read_bytes()) in receipts}
        return intact, listed - intact
    # The first release left no receipts. Its exports are known by their names, and by their LaTeX or SVG twins.
    named = [path for path in files if _FIRST_EXPORTS.fullmatch(path.name)]
    marked = {path.stem for path in named if _FIRST_MARKS.search(path.read_bytes())}
    return {path for path in named if path.stem in marked and marked & {"results", "unfinished"}}, set()


def _receipt(name: str, content: bytes) -> str:
    return f"{sha256(content).hexdigest()} {name}\n"
