"""The browser's pages. They show private rows, so every request must prove that it comes from the user."""

import secrets
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from flask import Flask, Response, abort, request, url_for
from werkzeug.exceptions import HTTPException

from explain.arrays import Ints
from explain.browser.form import read_form
from explain.browser.table import PAGE_SIZE, RESULT_COLUMNS, Query, RowTable
from explain.checks.conclusions.record import record
from explain.errors import ExplainError
from explain.explanation.bound_model import BoundModel
from explain.explanation.cases import Case, case_at
from explain.explanation.trace import Trace, trace
from explain.report.assembly import case_report
from explain.report.blocks import Block
from explain.report.pages import fill
from explain.report.sections.case import case_blocks, case_name, case_tiles
from explain.report.sections.shared import model_line, rows_line
from explain.report.sections.waterfall import waterfall_exhibit
from explain.wording.language import NO_FIGURE, printable
from explain.wording.words import Words

_OWN_HOSTS = ("127.0.0.1", "localhost")
_LIST_OPTIONS = ("q", "show", "by", "sort", "order", "page")
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:; "
    "form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def create_app(bound: BoundModel, *, token: str, lang: str = "en", fixed: tuple[str, ...] = ()) -> Flask:
    pages = _Pages(Words(bound.problem, lang), bound, token, fixed)
    app = Flask(__name__, static_folder=None)
    app.add_url_rule("/", "rows", pages.rows)
    app.add_url_rule("/case/<int:position>", "case", pages.case)
    app.add_url_rule("/case/<int:position>.pdf", "pdf", pages.pdf)

    @app.before_request
    def admit() -> None:
        # A foreign name that resolves to this computer is how another site would read these pages.
        if request.headers.get("Host", "").rsplit(":", 1)[0].lower() not in _OWN_HOSTS:
            abort(403)
        if not secrets.compare_digest(request.args.get("token", "").encode(), token.encode()):
            abort(403)

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(HTTPException)
    def refuse(error: HTTPException) -> Response:
        text = pages.w("browser.forbidden" if error.code == 403 else "browser.not-found")
        return Response(text, error.code, mimetype="text/plain")

    @app.errorhandler(ExplainError)
    def tell(error: ExplainError) -> Response:
        return Response(str(error), 422, mimetype="text/plain")

    return app


class _Pages:
    def __init__(self, w: Words, bound: BoundModel, token: str, fixed: tuple[str, ...]) -> None:
        self.w, self._bound, self._token, self._fixed = w, bound, token, fixed
        self._table = RowTable(w, bound)
        self._original: Callable[[int], tuple[Trace, list[Block]]] = lru_cache(maxsize=32)(self._traced_row)
        # What every page needs is worked out before the address is given, so that no click waits for it.
        self._original(0)
        for name in self._table.columns:
            w.problem.columns.describe(name)

    def rows(self) -> str:
        w, table, given = self.w, self._table, request.args
        query = Query(
            given.get("q", "")[:200],
            given.get("show", "all"),
            given.get("by", type=int),
            given.get("sort", ""),
            given.get("order") == "down",
        )
        selected = table.select(query)
        n_pages = max(1, -(-len(selected) // PAGE_SIZE))
        page = min(max(given.get("page", 1, type=int), 1), n_pages)
        positions = selected[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]
        headings = {str(place): w.columns.name(name) for place, name in enumerate(table.columns)}
        headings |= dict(zip(RESULT_COLUMNS, (w("waterfall.end"), w("column.observed")), strict=True))
        cells = [*(table.cells(name, positions) for name in table.columns), *self._results(positions)]
        labels = map(printable, self._bound.data.frame.index[positions])
        by = table.by.column.name
        return self._page(
            "rows",
            w("browser.title"),
            query=query,
            headings=headings,
            rows=list(zip(positions.tolist(), labels, zip(*cells, strict=True), strict=True)),
            filters={name: w(f"browser.show.{name}") for name in ("all", *table.filters)},
            by_name=w.columns.name(by),
            by_values=[w.columns.value(by, key) for key in table.by.keys],
            page=page,
            n_pages=n_pages,
            status=w("browser.status", count=w.rows(len(selected)), page=w.count(page), pages=w.count(n_pages)),
        )

    def case(self, position: int) -> str:
        w = self.w
        original, blocks = self._original(position)
        entries, edited = read_form(w, self._bound, original.case, request.args)
        opening, changed = blocks[:2], list[Block]()
        if edited is not None:
            other = self._traced(edited, original)
            opening, changed = self._beside(original, other), self._beside(other, original)
        edits = {entry.key: entry.text for entry in entries if entry.is_changed and edited is not None}
        order = {name: place for place, name in enumerate(original.contributions.index)}
        return self._page(
            "case",
            case_name(w, original.case),
            position=position,
            entries=sorted(entries, key=lambda entry: order[entry.feature]),
            edits=edits,
            opening=opening,
            rest=blocks[2:],
            changed=changed,
        )

    def pdf(self, position: int) -> Response:
        original = self._original(position)[0]
        edited = read_form(self.w, self._bound, original.case, request.args)[1]
        report = case_report(original if edited is None else self._traced(edited, original), lang=self.w.lang)
        headers = {"Content-Disposition": f'attachment; filename="case-{position}.pdf"'}
        return Response(report.pdf(), mimetype="application/pdf", headers=headers)

    def _traced_row(self, position: int) -> tuple[Trace, list[Block]]:
        if position >= len(self._bound.data.frame):
            abort(404)
        result = trace(self._bound, case_at(self._bound, position), fixed=self._fixed)
        return result, case_blocks(self.w, result)

    def _traced(self, case: Case, original: Trace) -> Trace:
        """Of the original's class, so that the two waterfalls can be compared."""
        return trace(self._bound, case, fixed=self._fixed, output=original.output)

    def _beside(self, one: Trace, other: Trace) -> list[Block]:
        return [case_tiles(self.w, one), waterfall_exhibit(self.w, one, "waterfall", beside=other)]

    def _results(self, positions: Ints) -> tuple[list[str], list[str]]:
        w, bound = self.w, self._bound
        scores, truth = bound.rows.scores[positions], bound.rows.truth[positions]
        if w.task.kind == "regression":
            return [w.outputs.level(value) for value in scores[:, 0]], [w.outputs.level(value) for value in truth[:, 0]]
        predictions = [
            f"{w.percent(score, w.outputs.decimals_apart(score))} · {w.outputs.decision(decision)}"
            for score, decision in zip(scores.max(axis=1), bound.problem.decide(scores), strict=True)
        ]
        known = ~np.isnan(truth[:, 0])
        classes = w.task.observed_class(truth)
        return predictions, [
            w.outputs.outcome(k) if is_known else NO_FIGURE for k, is_known in zip(classes, known, strict=True)
        ]

    def _page(self, name: str, title: str, **context: Any) -> str:
        kept = {key: request.args[key] for key in _LIST_OPTIONS if request.args.get(key)} | {"token": self._token}

        def link(endpoint: str, **changes: Any) -> str:
            """An address that keeps the token, and the list's search and order."""
            return url_for(endpoint, **{**kept, **changes})

        subtitle = f"{model_line(self.w, self._bound.model)} · {rows_line(self.w, record(self._bound))}"
        return fill(f"browser/{name}.html", say=self.w, title=title, subtitle=subtitle, kept=kept, link=link, **context)
