"""Werkzeug's server, without its log."""

import socket

from flask import Flask
from werkzeug.serving import BaseWSGIServer, WSGIRequestHandler, make_server


class _Unlogged(WSGIRequestHandler):
    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        """Addresses hold the token and private values, so none is written down."""


def quiet_server(host: str, port: int, app: Flask) -> BaseWSGIServer:
    # Werkzeug ends the whole process when it cannot bind, so it is handed a socket that is bound already.
    with socket.create_server((host, port)) as listener:
        bound = listener.getsockname()[1]
        return make_server(host, bound, app, threaded=True, request_handler=_Unlogged, fd=listener.fileno())
