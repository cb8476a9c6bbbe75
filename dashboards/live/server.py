"""Serving pages of faces to this machine's browser, and to no other site that it has open."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from flask import Flask, Response, abort, request
from werkzeug.serving import WSGIRequestHandler, make_server

from dashboards.live.pages import Pages
from study.tracking.server import HOST, listening

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; connect-src 'self'; "
    "img-src 'self' data:; style-src 'unsafe-inline'; form-action 'self'; "
    "base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


class _Quiet(WSGIRequestHandler):
    def log(self, *_: object) -> None:
        pass


@contextmanager
def serving(pages: Pages, port: int) -> Iterator[str]:
    """Gives the address. If `port` is taken, it has a free one."""
    app = Flask(__name__, static_folder=None)
    app.config["TRUSTED_HOSTS"] = [HOST, "localhost"]  # another site can point its own name at loopback
    app.before_request(_refuse_other_sites)
    app.after_request(_with_headers)
    pages.add_to(app)
    with listening(port) as socket:
        server = make_server(HOST, 0, app, threaded=True, request_handler=_Quiet, fd=socket.fileno())
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://{HOST}:{socket.getsockname()[1]}"
        finally:
            server.shutdown()


def _refuse_other_sites() -> None:
    """They may link to the page, which tells them nothing. Another port of this machine is another site."""
    is_own = request.headers.get("Sec-Fetch-Site", "none") in ("same-origin", "none")
    if not (is_own or (request.path == "/" and request.headers.get("Sec-Fetch-Dest") == "document")):
        abort(403)


def _with_headers(response: Response) -> Response:
    response.headers.update(HEADERS)
    return response
