"""Lay out a page as a tagged PDF."""

import contextlib
import io
import re
import threading
from html import unescape

from explain.errors import SetupError
from explain.figures.fonts import fallback_fonts
from explain.locks import fork_safe

# Pango's font maps are not safe to share between threads.
_LAYOUT_LOCK = fork_safe(threading.RLock())


def to_pdf(html: str, locked_style: str) -> bytes:
    """`locked_style` is a user style sheet, whose important rules outrank any template's."""
    fallback_fonts(_words(html), colour=True)
    with _LAYOUT_LOCK:
        return _laid_out(html, locked_style)


def _words(html: str) -> list[str]:
    return [word.strip(".,:;()") for word in unescape(re.sub(r"<[^>]*>", " ", html)).split()]


def _laid_out(html: str, locked_style: str) -> bytes:
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            import weasyprint
    except OSError as error:
        raise SetupError(
            "Writing a PDF needs the Pango library. Install it with 'apt install libpango-1.0-0 "
            "libpangoft2-1.0-0 libharfbuzz-subset0' or 'brew install pango', or save as .html."
        ) from error
    # Only what is embedded may be opened: no address and no file, whatever a template or a name says.
    fetcher = weasyprint.urls.URLFetcher(allowed_protocols={"data"})
    locked = weasyprint.CSS(string=locked_style, url_fetcher=fetcher)
    page = weasyprint.HTML(string=html, url_fetcher=fetcher)
    return bytes(page.write_pdf(stylesheets=[locked], pdf_variant="pdf/ua-1"))
