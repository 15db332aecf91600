"""Lay out a page as a tagged PDF."""

import contextlib
import io
import re
import threading
from collections.abc import Callable
from html import unescape
from typing import Any

from explain.errors import SetupError
from explain.figures.fonts import fallback_fonts
from explain.locks import fork_safe
from explain.report.pagination import Pagination

# Pango's font maps are not safe to share between threads.
_LAYOUT_LOCK = fork_safe(threading.RLock())
_TAGGED = {"pdf_variant": "pdf/ua-1"}


def to_pdf(page: Callable[[Pagination], str], locked_style: str) -> bytes:
    """`locked_style` is a user style sheet, whose important rules outrank any template's."""
    pagination = Pagination()
    trial = page(pagination)
    fallback_fonts(_words(trial), colour=True)
    with _LAYOUT_LOCK:
        pagination.settle([each.anchors for each in _laid_out(trial, locked_style).pages])
    html = page(pagination)
    with _LAYOUT_LOCK:
        return bytes(_laid_out(html, locked_style).write_pdf(**_TAGGED))


def _words(html: str) -> list[str]:
    return [word.strip(".,:;()") for word in unescape(re.sub(r"<[^>]*>", " ", html)).split()]


def _laid_out(html: str, locked_style: str) -> Any:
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
    return page.render(stylesheets=[locked], **_TAGGED)
