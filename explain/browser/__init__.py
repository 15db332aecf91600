"""A local web page for looking up single predictions."""

import secrets
import sys
import threading
import webbrowser
from typing import TYPE_CHECKING

from explain.errors import InputError, SetupError
from explain.explanation.bound_model import BoundModel
from explain.inputs.arguments import whole_number

if TYPE_CHECKING:
    from werkzeug.serving import BaseWSGIServer

_LOOPBACK = "127.0.0.1"


def serve(bound: BoundModel, *, port: int, lang: str, fixed: tuple[str, ...], open_browser: bool) -> None:
    """Print the page's address, and serve it until interrupted."""
    server, address = start_server(bound, port=port, lang=lang, fixed=fixed)
    print(address, flush=True)
    print("Only this computer can open that address. Press Ctrl-C to stop.", file=sys.stderr, flush=True)
    if open_browser:
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
    server.serve_forever()


def start_server(
    bound: BoundModel, *, port: int = 0, lang: str = "en", fixed: tuple[str, ...] = ()
) -> tuple["BaseWSGIServer", str]:
    """A server that listens but does not yet answer, and the address that holds its token."""
    try:
        from explain.browser.app import create_app
        from explain.browser.server import quiet_server
    except ModuleNotFoundError as error:
        raise SetupError("The browser needs Flask. Install it with 'pip install flask'.") from error
    token = secrets.token_urlsafe(24)
    app = create_app(bound, token=token, lang=lang, fixed=fixed)
    try:
        server = quiet_server(_LOOPBACK, whole_number("port", port, least=0), app)
    except (OSError, OverflowError) as error:
        raise InputError(f"Port {port} is taken or not allowed. Choose another, or 0 for any free one.") from error
    return server, f"http://{_LOOPBACK}:{server.port}/?token={token}"
