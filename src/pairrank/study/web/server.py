"""Waitress, set up for a roomful of judges and for a log that holds no link."""

import logging
import re
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

from waitress import create_server

from pairrank.errors import InputError
from pairrank.study import documents, pages
from pairrank.study.study import KEY_PATTERN, Study
from pairrank.study.web.app import MAX_REQUEST_BYTES, create_app
from pairrank.text import printable, quoted

# Windows watches sockets with select(), which stops at 512.
_CONNECTIONS = 500 if sys.platform == "win32" else 2000
# Longer than Caddy's two minutes: a POST can fail where the server drops a connection that the proxy still keeps.
_IDLE_SECONDS = 150
_SPARE_FILES = 64

_log = logging.getLogger(__name__)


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
    with study.reading():  # A record that cannot be followed is refused now, not at the first request.
        app = create_app(study)
    threading.Thread(target=draw_missing_pages, args=[study], daemon=True).start()
    try:
        server = create_server(
            app,
            host=host,
            port=port,
            threads=8,
            connection_limit=connection_limit(),
            asyncore_use_poll=True,
            channel_timeout=_IDLE_SECONDS,
            # Past this much unsent output, Waitress would make a thread wait for a slow reader.
            outbuf_high_watermark=sys.maxsize,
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


def draw_missing_pages(study: Study) -> None:
    """A study of format 1 has PDFs without images of their pages. Until they are drawn, judges get a link."""
    with study.reading() as state:
        items = [item for item in state.items if item.file.endswith(".pdf") and item.number not in state.withdrawn]
    for item in items:
        try:
            path = documents.stored_path(study.folder, item.file)
            if not pages.sizes(path) and (warning := pages.draw(path, item.name)):
                _log.warning("%s", warning)
        except (InputError, OSError) as error:
            _log.warning("Judges get only a link to %s. %s", quoted(item.name), error)


def connection_limit() -> int:
    """Raise the limit on open files as far as needed and allowed. Returns how many connections it has room for.

    Each takes a file descriptor, and up to two more for a document or a long request.
    """
    if sys.platform == "win32":
        return _CONNECTIONS
    import resource

    wanted = 3 * _CONNECTIONS + _SPARE_FILES
    allowed, most = (wanted if limit < 0 else limit for limit in resource.getrlimit(resource.RLIMIT_NOFILE))
    if allowed < min(wanted, most):
        with suppress(ValueError, OSError):
            resource.setrlimit(
                resource.RLIMIT_NOFILE, (min(wanted, most), resource.getrlimit(resource.RLIMIT_NOFILE)[1])
            )
            allowed = min(wanted, most)
    return max(min(_CONNECTIONS, (allowed - _SPARE_FILES) // 3), 8)
