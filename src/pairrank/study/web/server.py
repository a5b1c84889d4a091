"""Waitress, set up for a roomful of judges and for a log that holds no link."""

import logging
import re
import sys
from collections.abc import Callable
from contextlib import suppress

from waitress import create_server

from pairrank.errors import InputError
from pairrank.study.study import KEY_PATTERN, Study
from pairrank.study.web.app import MAX_REQUEST_BYTES, create_app
from pairrank.text import printable, quoted

# Windows watches sockets with select(), which stops at 512.
_CONNECTIONS = 500 if sys.platform == "win32" else 2000
_IDLE_SECONDS = 30


class WithoutLinks(logging.Formatter):
    """Flask and Waitress both log the path of a request that fails."""

    def format(self, record: logging.LogRecord) -> str:
        lines = re.sub(KEY_PATTERN, "[secret]", super().format(record)).split("\n")
        return "\n".join(map(printable, lines))


def serve(study: Study, host: str, port: int, ready: Callable[[str], None]) -> None:
    """Serve until interrupted. `ready` gets the server's address once it takes connections."""
    handler = logging.StreamHandler()
    handler.setFormatter(WithoutLinks("%(asctime)s %(message)s"))
    logging.basicConfig(handlers=[handler], force=True)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # A short queue is no news.
    _allow_open_files()
    with study.reading():  # A record that cannot be followed is refused now, not at the first request.
        app = create_app(study)
    try:
        server = create_server(
            app,
            host=host,
            port=port,
            threads=8,
            connection_limit=_CONNECTIONS,
            asyncore_use_poll=True,
            channel_timeout=_IDLE_SECONDS,
            clear_untrusted_proxy_headers=False,
            # Waitress hangs up on a body over this size. Below it, the sender gets to read the app's reason.
            max_request_body_size=64 * MAX_REQUEST_BYTES,
        )
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or "that is no address of this machine"
        raise InputError(
            f"Cannot listen on {quoted(host)}, port {port}: {reason}. Give another --port or --host."
        ) from error
    # A name such as localhost can stand for several addresses, each with its own socket.
    bound = server.effective_listen[0][1] if hasattr(server, "effective_listen") else server.effective_port
    ready(f"http://{f'[{host}]' if ':' in host else host}:{bound}")
    server.run()


def _allow_open_files() -> None:
    """Each connection takes a file descriptor, and one more while it reads a document."""
    if sys.platform != "win32":
        import resource

        allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= allowed < 3 * _CONNECTIONS:
            with suppress(ValueError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (3 * _CONNECTIONS, most))
