"""Single values, as spreadsheets, pandas and JSON spell them."""

import ast
import json
import math
import re
import reprlib
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from qabandit.reading.rows import Unclear

# For numbers, flags and ratings only. As an answer or a question, each of these is text.
MISSING = frozenset({"", "-", "na", "n/a", "#n/a", "<na>", "nan", "none", "null", "\\n"})
_FLAGS = {"true": True, "yes": True, "y": True, "1": True, "false": False, "no": False, "n": False, "0": False}
_ISO_TIME = re.compile(r"[\d-]{10}T\S+")
_UNIX_TIME = re.compile(r"[1-4]\d{9}(\d{3})?(\.\d*)?")
_LITERAL_AND_GAP = re.compile(r"""('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|\d+)(\s+(?=['"\d-]))?""")


def brief(value: Any) -> str:
    """A value for a message, however long or deep it is."""
    return f"{reprlib.Repr(maxlevel=3, maxstring=60).repr(value):.80}"


def is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and (not value or value.isspace()))


def text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    if isinstance(value, list) and len(value) == 1 and not isinstance(value[0], list):
        return text(value[0])
    if isinstance(value, list | dict):
        raise Unclear(f"expected one text, not {brief(value)}. Map the right column with `columns`.")
    return str(value)


def number(value: Any, role: str) -> float | None:
    if type(value) is float and math.isfinite(value):
        return value
    if value is None or (spelled := text(value).strip().lower()) in MISSING:
        return None
    try:
        digits = spelled.replace(",", ".").replace("\u2212", "-")
        return float(Decimal(digits[:-1]) / 100) if digits.endswith("%") else float(digits)
    except ValueError, ArithmeticError:
        raise Unclear(f"the {role} {value!r:.40} is not a number. {_ignoring(role)}") from None


def offset(value: Any, role: str) -> int | None:
    """A character offset. A negative one means that there is none."""
    if value is None:
        return None
    if isinstance(value, str) and value.isdecimal() and len(value) < 16:
        return int(value)
    if type(value) is not int:
        # Offsets are whole, so a separator before three digits groups thousands.
        grouped = isinstance(value, str) and re.fullmatch(r"\s*[1-9]\d{0,2}([,.'\s]\d{3})+\s*", value)
        value = number(re.sub(r"\D", "", value) if grouped else value, role)
        if value is None:
            return None
        if not value.is_integer():
            raise Unclear(f"the {role} {value} is not a character offset. {_ignoring(role)}")
    return int(value) if value >= 0 else None


def flag(value: Any, role: str) -> bool | None:
    spelled = text(value).strip().lower().removesuffix(".0")
    if spelled not in _FLAGS and spelled not in MISSING:
        raise Unclear(f"'{role}' is {value!r:.40}, which is neither true nor false. {_ignoring(role)}")
    return _FLAGS.get(spelled)


def moment(value: Any) -> str | None:
    """A time in ISO 8601, from that or from seconds or milliseconds since 1970. None for any other spelling."""
    spelled = text(value).strip()
    try:
        if _UNIX_TIME.fullmatch(spelled):
            seconds = float(spelled)
            return datetime.fromtimestamp(seconds if seconds < 1e10 else seconds / 1000, UTC).isoformat()
        parsed = datetime.fromisoformat(spelled.replace(" UTC", "Z").replace("/", "-"))
    except ValueError:
        return None
    return spelled if _ISO_TIME.fullmatch(spelled) else parsed.isoformat()


def _ignoring(role: str) -> str:
    return f"If that column means something else, name the right one in `columns.{role}`, or none: columns.{role}=''"


def structure(value: Any) -> Any:
    """The list or mapping that a cell spells as JSON or as the repr of Python or NumPy. Anything else, unchanged."""
    if not isinstance(value, str) or (spelled := value.strip())[:1] + spelled[-1:] not in ("[]", "{}"):
        return value
    try:
        return json.loads(spelled)
    except ValueError, RecursionError:
        pass
    # NumPy writes ['a' 'b'], which Python would read as one text.
    spelled = _LITERAL_AND_GAP.sub(lambda match: match[1] + ("," if match[2] else ""), spelled)
    try:
        return _literal(ast.parse(spelled, mode="eval").body)
    except ValueError, SyntaxError, TypeError, RecursionError, MemoryError:
        if re.match(r"(\[\s*|\{[^:]{0,40}:\s*){100}", spelled):
            raise Unclear("a cell is nested too deeply to be read.") from None
        return value


def _literal(node: ast.expr) -> Any:
    match node:
        case ast.Call(args=[content, *_]):  # array([...], dtype=object) and np.int64(3)
            return _literal(content)
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [_literal(item) for item in items]
        case ast.Dict(keys=keys, values=values):
            return {str(_literal(key)): _literal(value) for key, value in zip(keys, values, strict=True) if key}
        case _:
            return ast.literal_eval(node)
