"""Listening on a port, and ending once the accepted requests are answered."""

import signal
import socket
import threading
from contextlib import ExitStack

import uvicorn
from starlette.applications import Starlette

from ldpt.runtime.errors import LdptError, SettingsError
from ldpt.serving.access import SET_A_KEY, is_loopback

MAX_CONNECTIONS = 512
_ENDING_SECONDS = 30


def listening(host: str, port: int, *, has_key: bool) -> socket.socket:
    """A socket on that address. Any other than loopback needs a key."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if not (has_key or is_loopback(str(address[0]))):
            raise SettingsError(f"other machines can reach {host}, so it needs a key", SET_A_KEY)
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        fix = "Choose another --host or --port."
        raise LdptError(f"cannot listen on port {port} of {host}: {cause}", fix) from None
    # Connections inherit this. Without it, each answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


def run(app: Starlette, listener: socket.socket) -> None:
    """Serve until SIGTERM, and then return, or until Ctrl-C."""
    server = uvicorn.Server(
        uvicorn.Config(
            app,
            access_log=False,  # a query may hold a text or the key
            log_config=None,
            log_level="error",
            lifespan="off",
            ws="none",
            limit_concurrency=MAX_CONNECTIONS,
            timeout_graceful_shutdown=_ENDING_SECONDS,
        )
    )
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            # The command line's watchdog would cut the last answers short, and uvicorn raises the
            # signal again once it has ended.
            stack.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(-1))
            former = signal.signal(signal.SIGTERM, server.handle_exit)
            stack.callback(signal.signal, signal.SIGTERM, former)
        server.run([listener])
