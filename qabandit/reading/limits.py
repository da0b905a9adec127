"""Sizes beyond which a file is refused, before it can fill the memory."""

from qabandit.core.errors import UserError

ROWS = 2_000_000
PASSAGE_CHARACTERS = 1_000_000
ANSWER_NESTING = 8
SHEET_CELLS = 50_000_000
FILE_BYTES = 4 * 2**30
# Text packs 3 to 30 times, and a bomb about 1,000 times. A small file may pack as well as it likes.
PACKING_RATIO = 200
FREELY_PACKED_BYTES = 256 * 2**20


def check_rows(source: object, rows: int) -> None:
    if rows > ROWS:
        raise UserError(f"{source} has more than {ROWS:,} rows, which is the limit. Use a sample of it.")


def check_bytes(source: object, unpacked: int, packed: int) -> None:
    if unpacked > FILE_BYTES:
        raise UserError(f"{source} holds more than {FILE_BYTES:,} bytes, which is the limit. Use a sample of it.")
    if unpacked > max(FREELY_PACKED_BYTES, PACKING_RATIO * packed):
        raise UserError(
            f"{source} unpacks to more than {PACKING_RATIO} times its size, which is the limit. "
            "If it is real data, unpack it or save it as CSV first."
        )
