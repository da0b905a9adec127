"""Downloading one large file over a connection that may stall or break."""

import errno
import hashlib
from http import HTTPStatus
from http.client import HTTPException, IncompleteRead
from pathlib import Path
from typing import BinaryIO
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from tenacity import Retrying, retry_if_exception, wait_exponential

from qabandit.core.errors import UserError

TIMEOUT_SECONDS = 8.0
FIRST_PAUSE_SECONDS = 0.5
# A server that has sent nothing is probably out of reach, and the user should hear so soon.
ATTEMPTS_TO_START = 3
ATTEMPTS = 20


def download(url: str, md5: str, target: Path) -> None:
    """Each attempt goes on from the byte where the last one stopped."""
    with target.open("w+b") as file:
        retrying = Retrying(
            retry=retry_if_exception(_may_pass),
            stop=lambda state: state.attempt_number >= (ATTEMPTS if file.tell() else ATTEMPTS_TO_START),
            wait=wait_exponential(FIRST_PAUSE_SECONDS, max=16 * FIRST_PAUSE_SECONDS),
            reraise=True,
        )
        try:
            retrying(_fetch_the_rest, url, file)
        except (OSError, HTTPException, ValueError) as error:
            raise UserError(
                f"{url} cannot be downloaded to {target.parent}: {getattr(error, 'reason', error)}. "
                "Check the network, set `base_url` to a mirror, or give a folder with train.* and dev.* as the domain."
            ) from error
        file.seek(0)
        found = hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
    if found != md5:
        raise UserError(f"{url} arrived incomplete or changed: its MD5 is {found}, not {md5}. Nothing was kept.")


def _fetch_the_rest(url: str, file: BinaryIO) -> None:
    headers = {"Range": f"bytes={file.tell()}-"} if file.tell() else {}
    with urlopen(Request(url, headers=headers), timeout=TIMEOUT_SECONDS) as response:
        if response.status != HTTPStatus.PARTIAL_CONTENT:
            file.seek(0)
            file.truncate()
        missing = int(response.headers.get("Content-Length", 0))
        while block := response.read1(2**20):
            missing -= file.write(block)
    if missing > 0:
        raise IncompleteRead(b"", missing)


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, HTTPError):
        return error.code >= 500 or error.code in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
    return isinstance(error, OSError | HTTPException) and getattr(error, "errno", None) != errno.ENOSPC
