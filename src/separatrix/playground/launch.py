"""Serves the playground to this machine alone."""

import gc
import socket
from collections.abc import Callable
from contextlib import suppress

import uvicorn

from separatrix.playground.server import create_app

LOOPBACK = "127.0.0.1"
USUAL_PORT = 8642  # The same from run to run, so that a page left open finds the server again.


def listen(port: int | None) -> socket.socket:
    """A socket on ``port``; by default on the usual one, or else on any that is free."""
    try:
        listener = socket.create_server((LOOPBACK, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return listen(0)
        reason = "needs privileges" if isinstance(error, PermissionError) else "is in use"
        raise ValueError(f"Port {port} {reason}; choose another, or leave out --port.") from None
    # Otherwise each answer's body waits about 40 ms for the acknowledgement of its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    return f"http://{LOOPBACK}:{listener.getsockname()[1]}/"


def serve(listener: socket.socket) -> None:
    """Until Ctrl+C, which is the ordinary way to end."""
    app = create_app()
    config = uvicorn.Config(app, log_level="warning", access_log=False, ws="none", proxy_headers=False)
    gc.freeze()  # As in the workers.
    with suppress(KeyboardInterrupt):
        _Server(config, app.state.stop_solving).run([listener])


class _Server(uvicorn.Server):
    """Ends the solves first, since Uvicorn waits for every request, and one may be waiting for the compiler."""

    def __init__(self, config: uvicorn.Config, stop_solving: Callable[[], None]) -> None:
        super().__init__(config)
        self._stop_solving = stop_solving

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._stop_solving()
        await super().shutdown(sockets)
