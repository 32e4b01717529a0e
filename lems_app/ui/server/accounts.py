"""Which account made a connection to this machine, from Linux's tables of sockets."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address
from pathlib import Path
from typing import NamedTuple

Endpoint = tuple[str, int]
TABLES = (Path("/proc/net/tcp"), Path("/proc/net/tcp6"))
NO_ACCOUNT = -1  # of a connection that is closed already
_ESTABLISHED, _LISTENING = "01", "0A"
_READINGS = 3  # a table that changes while it is read may skip a row


class _Socket(NamedTuple):
    local: Endpoint
    remote: Endpoint
    state: str
    account: int


def accounts_behind(server: Endpoint, client: Endpoint | None) -> set[int]:
    """The user id of `client`; with None, of every client of `server`. Empty where the system cannot tell."""
    server = _plain(*server)
    for _ in range(_READINGS):
        sockets = list(_sockets(server[1]))
        if not any(found.state == _LISTENING for found in sockets):
            return set()  # not Linux, or a sandbox that hides the tables
        clients = {found.local: found.account for found in sockets if found.remote == server}
        accepted = {found.remote for found in sockets if (found.local, found.state) == (server, _ESTABLISHED)}
        if client is None:
            if accounts := set(clients.values()) - {NO_ACCOUNT}:
                return accounts
        elif _plain(*client) in clients:
            return {clients[_plain(*client)]}
    # An open connection with no socket at its other end comes from another machine, or from Windows to WSL.
    is_open = bool(accepted) if client is None else _plain(*client) in accepted
    return set() if is_open else {NO_ACCOUNT}


def _sockets(port: int) -> Iterator[_Socket]:
    """Those with `port` at either end."""
    lines: list[str] = []
    for table in TABLES:
        with suppress(OSError):
            lines += table.read_text().splitlines()
    for line in lines:
        if f":{port:04X} " in line:
            _, local, remote, state, _, _, _, user, _, inode, *_ = line.split()
            # A socket that its program has closed has no inode, and is listed as root's.
            account = NO_ACCOUNT if inode == "0" else int(user)
            yield _Socket(_endpoint(local), _endpoint(remote), state, account)


def _endpoint(text: str) -> Endpoint:
    """An address is written as 32-bit words, each in the machine's byte order."""
    address, port = text.split(":")
    words = (int(address[start : start + 8], 16) for start in range(0, len(address), 8))
    return _plain(b"".join(word.to_bytes(4, sys.byteorder) for word in words), int(port, 16))


def _plain(host: str | bytes, port: int) -> Endpoint:
    """An IPv6 socket writes 127.0.0.1 as ::ffff:127.0.0.1."""
    address: IPv4Address | IPv6Address = ip_address(host)
    if isinstance(address, IPv6Address):
        address = address.ipv4_mapped or IPv6Address(address.packed)
    return str(address), port
