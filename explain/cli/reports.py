"""Commands about a whole model: report, rules and compare."""

import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from explain.cli import documents, options
from explain.cli.program import Exit, collecting_seldom, complain, show, status
from explain.errors import suggestion

_REMEDIES = {
    "train": "Give --train.",
    "outcomes": "Give --target.",
    "groups": "It needs more rows, or more groups.",
    "group-column": "Give --train the column of --groups.",
}


@click.command(
    epilog="""\b
Examples:
  explain report model.skops test.csv --target high -o report.pdf
  explain report model.skops test.csv --target high --train train.csv \\
      --validation valid.csv --costs 3:1 --by hour --groups day \\
      --lang es -o report.pdf -o report.html -o report.json
  explain report model.json test.parquet --config report.toml --fail-on serious"""
)
@options.model_and_data
@documents.outputs
@documents.figures
@documents.extra
@click.option("--title", metavar="TEXT", help="The report's title.")
@click.option(
    "--cases",
    metavar="WHICH",
    multiple=True,
    help="Real rows to show: 'examples', a row number from 0, or day=298,hour=17. Repeatable.",
)
@options.direction
@click.option("--date", metavar="TEXT", help="The report's date. None is added by default.")
@click.option("--report-version", metavar="TEXT", help="The version of the report.")
@click.option("--approver", metavar="NAME", help="Who is to approve the model.")
@click.option(
    "--fail-on",
    metavar="WHAT",
    multiple=True,
    help="Exit with 3 on a check of this severity (note, warning, serious) or worse, or with this code.",
)
@options.explainer
@collecting_seldom()
def report(
    model: str,
    outputs: tuple[str, ...],
    figures: str | None,
    extra: tuple[str, ...],
    title: str | None,
    cases: tuple[str, ...],
    date: str | None,
    report_version: str | None,
    approver: str | None,
    fail_on: tuple[str, ...],
    **shared: Any,
) -> int:
    """Report on a model, and print the summary.

    MODEL is a skops, XGBoost, LightGBM or CatBoost file. DATA holds the rows to judge it on, as CSV, Excel or
    Parquet.
    """
    from explain.cli.job import Job, given, save_all
    from explain.report.document import FORMATS

    job, fatal = Job(**shared), _fatal_checks(fail_on)
    job.check_outputs(outputs, FORMATS, [model, *extra])
    documents.check_folder(figures)
    chosen = documents.with_sections(job.report_options, extra)
    selectors = [_case(text) for text in cases if cases != ("examples",)]
    loaded = job.load(model, columns=[name for case in selectors if isinstance(case, dict) for name in case])
    picked = [loaded.values(case) if isinstance(case, dict) else case for case in selectors]
    typed = given(title=title, cases=(picked or "examples") if cases else None)
    typed |= given(date=date, version=report_version, approver=approver)
    document = loaded.explainer.report(**{**chosen, **typed}, progress=sys.stderr.isatty())
    lacking = save_all(document, outputs)
    documents.save_figures(document, figures, chosen.get("logo"))
    show(document.text())
    raised = _raised(loaded.explainer.checks(), fatal) if fatal else []
    if raised:
        complain("Failed", f"These checks were raised: {', '.join(raised)}. The report says what to do.")
    if lacking:
        complain("Error", lacking)
    return Exit.CHECK_RAISED if raised else Exit.SETUP if lacking else Exit.DONE


def _case(text: str) -> int | dict[str, str]:
    if text.isdecimal():
        return int(text)
    if "=" not in text:
        raise click.BadParameter(
            f"{text!r} is not a row number, day=298,hour=17 or a lone 'examples'.", param_hint="--cases"
        )
    return options.pairs(None, None, tuple(re.split(r",(?=[^,=]+=)", text)))


def _fatal_checks(texts: Iterable[str]) -> set[str]:
    """The codes and severities that --fail-on stands for."""
    from explain.checks.finding import SEVERITIES
    from explain.checks.run import CODES

    fatal: set[str] = set()
    known: list[str] = [*SEVERITIES, *CODES]
    for word in (word.strip().lower() for text in texts for word in text.split(",")):
        if word not in known:
            raise click.BadParameter(f"There is no check {word!r}. {suggestion(word, known)}", param_hint="--fail-on")
        fatal.update([word] if word in CODES else SEVERITIES[known.index(word) :])
    return fatal


def _raised(checks: Any, fatal: set[str]) -> list[str]:
    for code in sorted(fatal.intersection(checks.skipped)):
        complain("Warning", f"The check {code} could not be made in full. {_REMEDIES[checks.skipped[code]]}")
    for code in sorted(fatal.intersection(checks.not_asked)):
        complain("Warning", f"The check {code} was not made. Give --{checks.not_asked[code]}.")
    return list(dict.fromkeys(found.code for found in checks if {found.code, found.severity} & fatal))


@click.command(
    epilog="""\b
Examples:
  explain rules model.skops test.csv --target high --train train.csv
  explain rules model.skops test.csv --max-rules 5 --format sql --dialect postgres
  explain rules model.skops test.csv -o rules.sql -o rules.csv"""
)
@options.model_and_data
@options.outputs(".txt, .sql or .csv")
@click.option("--format", "form", type=click.Choice(["text", "sql", "csv"]), default="text", help="What to print.")
@click.option("--dialect", metavar="NAME", help="The database for SQL: sqlite, duckdb, postgres, mysql and others.")
@click.option("--max-rules", type=click.IntRange(1), metavar="N", help="Default: 10, or every leaf of one tree.")
@click.option("--max-conditions", type=click.IntRange(1), metavar="N", help="In each rule. Default: 4.")
@options.explainer
@collecting_seldom()
def rules(
    model: str,
    outputs: tuple[str, ...],
    form: str,
    dialect: str | None,
    max_rules: int | None,
    max_conditions: int | None,
    **shared: Any,
) -> None:
    """Say in short rules what a model decides."""
    from explain.cli.job import Job, given
    from explain.explanation.rules.sql import dialect_named
    from explain.output import output_format, write_atomically
    from explain.scoring.destination import as_csv

    job, endings = Job(**shared), ("txt", "sql", "csv")
    job.check_outputs(outputs, endings, [model])
    dialect_named(dialect)  # a mistyped one fails before the search
    found = job.load(model).explainer.rules(**given(max_rules=max_rules, max_conditions=max_conditions))

    def written_as(kind: str) -> str:
        if kind == "csv":
            return as_csv(found.frame())
        text = found.to_sql(dialect=dialect) if kind == "sql" else found.text(lang=job.report_options["lang"])
        return text.rstrip("\n") + "\n"

    texts = {kind: written_as(kind) for kind in {form, *(output_format(path, endings) for path in outputs)}}
    for path in outputs:
        write_atomically(path, texts[output_format(path, endings)])
        status(f"Wrote {path}")
    show(texts[form])


@click.command(
    epilog="""\b
Examples:
  explain compare forest.skops boosting.json test.csv --target high -o comparison.pdf
  explain compare Old=v1/model.skops New=v2/model.skops test.csv --target high --costs 3:1"""
)
@click.argument("models", nargs=-1, required=True, type=options.FILE)
@click.argument("data", type=options.FILE)
@documents.outputs
@documents.figures
@documents.extra
@click.option("--title", metavar="TEXT", help="The report's title.")
@click.option("--margin", type=float, metavar="SHARE", help="How much worse the second model may be: 0.02 for 2%.")
@options.explainer
@collecting_seldom()
def compare(
    models: tuple[str, ...],
    outputs: tuple[str, ...],
    figures: str | None,
    extra: tuple[str, ...],
    title: str | None,
    margin: float | None,
    **shared: Any,
) -> None:
    """Compare models on the same rows, and print the verdict.

    Each of MODELS is a file, or NAME=FILE to name it in the report. Of two, give the old one first.
    """
    from explain.cli.job import Job, given, save_all
    from explain.explainer import compare as compare_explainers
    from explain.report.document import FORMATS

    job, paths = Job(**shared), _named_models(models)
    job.check_outputs(outputs, FORMATS, [*paths.values(), *extra])
    documents.check_folder(figures)
    chosen = documents.with_sections(job.presentation, extra)
    explainers = {name: job.load(path).explainer for name, path in paths.items()}
    comparison = compare_explainers(explainers, margin=job.margin(margin))
    document = comparison.report(**{**chosen, **given(title=title)})
    lacking = save_all(document, outputs)
    documents.save_figures(document, figures, chosen.get("logo"))
    show(document.text())
    if lacking:
        raise lacking


def _named_models(texts: tuple[str, ...]) -> dict[str, str]:
    if len(texts) < 2:
        raise click.UsageError("Give at least two models, and then the data.")
    named: dict[str, str] = {}
    for text in texts:
        name, path = text.split("=", 1) if "=" in text and not Path(text).exists() else (Path(text).stem, text)
        if name in named:
            raise click.UsageError(f"Two models would be called {name!r}. Name each one, as in Old={path}.")
        named[name] = path
    return named
