"""Opens a port, and runs a web application on it."""

import socket
from typing import Any

import uvicorn
from starlette.applications import Starlette

from mtloop.harness.core.errors import InputError


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"Cannot listen on {host}, port {port} ({error.strerror}): change --host or --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each small answer is held back for 40 ms
    return listener


def server_for(app: Starlette) -> uvicorn.Server:
    """With no access log, which would hold the tokens."""
    quiet: dict[str, Any] = {"access_log": False, "log_level": "error", "server_header": False}
    return uvicorn.Server(uvicorn.Config(app, timeout_graceful_shutdown=5, **quiet))
