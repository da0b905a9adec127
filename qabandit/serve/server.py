"""The socket, uvicorn on it, and what the server prints."""

import logging
import signal
import socket
import sys

import uvicorn
from fastapi import FastAPI

from qabandit.core.errors import UserError


def listen(host: str, port: int) -> socket.socket:
    """Apart from uvicorn, so that a port in use is reported before the model loads."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise UserError(f"Cannot listen on {host}, port {port}: {error.strerror}. Change --port or --host.") from None
    # asyncio sets this only on sockets of its own. Without it, each reply waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def announce_improvements() -> None:
    """Print each training, trial and promotion to standard error."""
    logger, handler = logging.getLogger("qabandit.serve"), logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    logger.handlers, logger.propagate = [handler], False
    logger.setLevel(logging.INFO)


def run_server(app: FastAPI, listener: socket.socket) -> None:
    # Once it has stopped, uvicorn raises the signal again, which by default would end us with nothing closed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    uvicorn.Server(uvicorn.Config(app, log_level="warning", server_header=False, ws="none")).run([listener])
