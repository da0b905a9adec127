"""Who may use the server."""

from base64 import b64decode
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from hmac import compare_digest
from ipaddress import ip_address

from fastapi import HTTPException

from qabandit.core.errors import UserError

SHORTEST_TOKEN = 16
_MAKE_A_TOKEN = "Set QABANDIT_TOKEN to a secret, such as the output of `openssl rand -hex 16`."


@dataclass(frozen=True)
class Access:
    host: str = "127.0.0.1"
    token: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if self.token is None:
            if not _is_loopback(self.host):
                raise UserError(f"Other machines can reach '{self.host}', so it needs a token. {_MAKE_A_TOKEN}")
        elif len(self.token) < SHORTEST_TOKEN or not all("!" <= character <= "~" for character in self.token):
            raise UserError(f"A token has {SHORTEST_TOKEN} or more ASCII characters and no spaces. {_MAKE_A_TOKEN}")

    @property
    def url_host(self) -> str:
        return f"[{self.host}]" if ":" in self.host else self.host

    @property
    def host_names(self) -> list[str]:
        """Another site can point its own name at this machine (DNS rebinding), but it cannot know the token."""
        return ["*"] if self.token else ["localhost", "127.0.0.1", "[::1]", self.url_host]

    def admit(self, headers: Mapping[str, str]) -> None:
        """Refuse an API request that another site's page sent, or that lacks the token."""
        origin = headers.get("origin")
        foreign = origin is not None and origin.partition("://")[2] != headers.get("host")
        if foreign or headers.get("sec-fetch-site") in ("cross-site", "same-site"):
            raise HTTPException(403, "Requests from other sites' pages are refused.")
        scheme, _, given = headers.get("authorization", "").partition(" ")
        self._require_token(given.encode() if scheme.lower() == "bearer" else b"", "Bearer")

    def admit_to_a_page(self, headers: Mapping[str, str]) -> None:
        """A link cannot carry a bearer token, so the browser asks for it, as the password of any user name."""
        scheme, _, given = headers.get("authorization", "").partition(" ")
        secret = given.encode()
        if scheme.lower() == "basic":
            with suppress(ValueError):
                secret = b64decode(given).partition(b":")[2]
        self._require_token(secret, 'Basic realm="Give the access token as the password"')

    def _require_token(self, given: bytes, challenge: str) -> None:
        if self.token and not compare_digest(given, self.token.encode()):
            detail = "This is not the right access token." if given else "This server needs its access token."
            raise HTTPException(401, detail, {"WWW-Authenticate": challenge})


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
