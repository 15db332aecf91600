"""The browser's pages. They show private rows, so every request must prove that it comes from the user."""

import secrets
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from flask import Flask, Response, abort, request, url_for
from werkzeug.exceptions import HTTPException
from werkzeug.utils import secure_filename

from explain.browser.form import read_form, with_warnings
from explain.browser.table import PAGE_SIZE, Query, RowTable
from explain.checks.conclusions.record import record
from explain.errors import ExplainError
from explain.explanation.bound_model import BoundModel
from explain.explanation.cases import Case, case_at
from explain.explanation.trace import Trace, trace
from explain.report.assembly import case_report
from explain.report.blocks import Block, Paragraph
from explain.report.pages import fill
from explain.report.sections.case import case_cautions, case_details, case_name, case_tiles
from explain.report.sections.shared import model_line, rows_line
from explain.report.sections.waterfall import shown_level, waterfall_exhibit
from explain.wording.language import printable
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
        self._original: Callable[[int, int | None], Trace] = lru_cache(maxsize=32)(self._traced_row)
        # What every page needs is worked out before the address is given, so that no click waits for it.
        self._opening(self._original(0, None), None)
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
        headings = {key: result.heading for key, result in table.results.items()} | headings
        cells = [result.cells(positions) for result in table.results.values()]
        cells += [table.cells(name, positions) for name in table.columns]
        labels = map(printable, self._bound.data.frame.index[positions])
        by = table.by.column.name
        return self._page(
            "rows",
            w("browser.title"),
            query=query,
            headings=headings,
            n_results=len(table.results),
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
        original = self._original(position, self._output())
        entries, edited = read_form(w, self._bound, original.case, request.args)
        other = None if edited is None else self._traced(edited, original.output)
        if not any(entry.problem for entry in entries):
            entries = with_warnings(w, self._bound, entries, other or original)
        order = {name: place for place, name in enumerate(original.contributions.index)}
        return self._page(
            "case",
            self._name(original.case),
            position=position,
            entries=sorted(entries, key=lambda entry: order[entry.feature]),
            edits={entry.key: entry.text for entry in entries if entry.is_changed and other},
            output=self._output(),
            explained=original.output,
            outputs=self._outputs(original),
            opening=self._opening(original, other),
            changed=self._opening(other, original) if other else [],
            why_not=self._why_not(position, original),
            rest=case_details(w, original),
        )

    def pdf(self, position: int) -> Response:
        original = self._original(position, self._output())
        edited = read_form(self.w, self._bound, original.case, request.args)[1]
        result = original if edited is None else self._traced(edited, original.output)
        report = case_report(result, lang=self.w.lang, title=self._name(result.case))
        label = secure_filename(str(original.case.frame.index[0])) or position
        name = self.w("browser.file" if edited is None else "browser.file.edited", label=label)
        headers = {"Content-Disposition": f'attachment; filename="{name}.pdf"'}
        return Response(report.pdf(), mimetype="application/pdf", headers=headers)

    def _traced_row(self, position: int, output: int | None) -> Trace:
        if position >= len(self._bound.data.frame):
            abort(404)
        return self._traced(case_at(self._bound, position, selector=self._table.identifier(position)), output)

    def _traced(self, case: Case, output: int | None) -> Trace:
        return trace(self._bound, case, fixed=self._fixed, output=output)

    def _output(self) -> int | None:
        """The class or target that the reader chose."""
        output = request.args.get("output", type=int)
        return output if output in range(len(self.w.task.outputs)) else None

    def _outputs(self, result: Trace) -> list[str]:
        outputs = self.w.outputs
        return [f"{outputs.name(k)} ({outputs.level(score, k)})" for k, score in enumerate(result.scores)]

    def _name(self, case: Case) -> str:
        """With the label that the row has in the list."""
        name, row = case_name(self.w, case), self.w("case.label", label=printable(case.frame.index[0]))
        return f"{name} ({row})" if case.selector else name

    def _opening(self, one: Trace, other: Trace | None) -> list[Block]:
        waterfall = waterfall_exhibit(self.w, one, "waterfall", beside=other)
        return [case_tiles(self.w, one), waterfall, *case_cautions(self.w, one)]

    def _why_not(self, position: int, result: Trace) -> list[Block]:
        """For a row put in the wrong one of many classes, the way to the probability of its true class."""
        w = self.w
        if w.task.kind != "multiclass" or result.truth is None or result.decision is None:
            return []
        if (true := int(w.task.observed_class(result.truth))) == result.decision:
            return []
        figures = {
            "true": w.outputs.quoted(true),
            "chosen": w.outputs.quoted(result.decision),
            "true_level": shown_level(w, result, result.scores[true]),
            "chosen_level": shown_level(w, result, result.scores[result.decision]),
        }
        blocks: list[Block] = [Paragraph(w("browser.why-not", **figures), "heading")]
        blocks.append(Paragraph(w("browser.why-not.levels", **figures)))
        if true != result.output:
            blocks.append(waterfall_exhibit(w, self._original(position, true), "waterfall_true"))
        return blocks

    def _page(self, name: str, title: str, **context: Any) -> str:
        kept = {key: request.args[key] for key in _LIST_OPTIONS if request.args.get(key)} | {"token": self._token}

        def link(endpoint: str, **changes: Any) -> str:
            """An address that keeps the token, and the list's search and order."""
            return url_for(endpoint, **{**kept, **changes})

        subtitle = f"{model_line(self.w, self._bound.model)} · {rows_line(self.w, record(self._bound))}"
        return fill(f"browser/{name}.html", say=self.w, title=title, subtitle=subtitle, kept=kept, link=link, **context)
