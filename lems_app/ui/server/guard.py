"""The app has no login, so every request is checked for its host name and for the account that sent it."""

import os
from collections.abc import Sequence
from fnmatch import fnmatch
from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from lems_app.ui.server.accounts import accounts_behind

_ROOT = 0
_OTHER_HOST = (
    "LEMS Explorer does not answer at this host name. Open it at localhost, "
    "or start it with --server.allowedHosts and this name."
)
_OTHER_ACCOUNT = (
    "This LEMS Explorer belongs to another account on this machine. Start your own with `lems app`, "
    "or ask its owner to start it with your account's name in LEMS_ALLOWED_USERS."
)


def allowed_accounts() -> set[int] | None:
    """Whoever started the app, root, and those that LEMS_ALLOWED_USERS names. None stands for everyone."""
    names = os.environ.get("LEMS_ALLOWED_USERS", "").replace(",", " ").split()
    if "*" in names or os.name != "posix":
        return None
    return {os.getuid(), int(os.environ.get("SUDO_UID", _ROOT)), _ROOT, *map(_user_id, names)}


def _user_id(name: str) -> int:
    import pwd

    try:
        return int(name) if name.isdecimal() else pwd.getpwnam(name).pw_uid
    except KeyError:
        raise SystemExit(f"LEMS_ALLOWED_USERS names {name}, but this machine has no such account.") from None


class Guard:
    """For pages, the websocket, uploads and downloads. Streamlit itself checks only a websocket's host."""

    def __init__(self, app: ASGIApp, hosts: Sequence[str], accounts: set[int] | None) -> None:
        self.app, self.hosts, self.accounts = app, hosts or ["*"], accounts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self.app
        if scope["type"] != "lifespan" and (refusal := await self._refusal(scope)):
            answer = PlainTextResponse(refusal, 403) if scope["type"] == "http" else WebSocketClose()
        await answer(scope, receive, send)

    async def _refusal(self, scope: Scope) -> str | None:
        headers = Headers(scope=scope)
        if not any(fnmatch(_host_name(headers), host.strip().lower()) for host in self.hosts):
            return _OTHER_HOST
        # Streamlit's own scripts and fonts are public, and a page asks for over a hundred of them.
        if self.accounts is None or scope["path"].startswith("/static/"):
            return None
        # The server has replaced the client's address with this header's, which anyone can write.
        client = None if "x-forwarded-for" in headers else scope["client"] or ("0.0.0.0", 0)
        found = await run_in_threadpool(accounts_behind, scope["server"], client)
        return None if found <= self.accounts else _OTHER_ACCOUNT


def _host_name(headers: Headers) -> str:
    try:
        return (urlsplit(f"//{headers.get('host', '')}").hostname or "").rstrip(".")
    except ValueError:
        return ""
