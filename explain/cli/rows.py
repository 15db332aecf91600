"""Commands about single rows: trace, score and serve."""

from typing import Any

import click

from explain.cli import documents, options
from explain.cli.program import collecting_seldom, show


@click.command(
    epilog="""\b
Examples:
  explain trace model.skops test.csv --where day=298 --where hour=17:00
  explain trace model.skops test.csv --target high --row 12 --fixed hour -o case.pdf
  explain trace model.skops test.csv --row 12 --set weather=rain"""
)
@options.model_and_data
@documents.outputs
@documents.figures
@documents.extra
@click.option("--row", type=click.IntRange(0), metavar="N", help="Pick the row by its number, from 0.")
@click.option(
    "--where", metavar="COLUMN=VALUE", multiple=True, callback=options.pairs, help="Pick it by value. Repeatable."
)
@click.option(
    "--set",
    "changes",
    metavar="COLUMN=VALUE",
    multiple=True,
    callback=options.pairs,
    help="Change an input of that row or, with no row, give each input of a new case. Repeatable.",
)
@options.fixed
@options.direction
@click.option("--for", "subject", metavar="NAME", help="The class or target to explain, among several.")
@options.explainer
@collecting_seldom()
def trace(
    model: str,
    outputs: tuple[str, ...],
    figures: str | None,
    extra: tuple[str, ...],
    row: int | None,
    where: dict[str, str],
    changes: dict[str, str],
    fixed: tuple[str, ...],
    subject: str | None,
    **shared: Any,
) -> None:
    """Follow one prediction from its inputs to the action."""
    if row is not None and where:
        raise click.UsageError("Pick the row with --row or with --where, not both.")
    if row is None and not where and not changes:
        raise click.UsageError("Pick a row with --row or --where, or describe a new one with --set.")
    from explain.cli.job import Job, save_all
    from explain.report.document import FORMATS

    job = Job(**shared)
    job.check_outputs(outputs, FORMATS, [model, *extra])
    documents.check_folder(figures)
    chosen = documents.with_sections(job.presentation, extra)
    loaded = job.load(model, columns=where)
    case = loaded.explainer.trace(
        row,
        where=loaded.values(where) or None,
        inputs=loaded.values(changes, lang=job.report_options["lang"]) or None,
        fixed=job.fixed(fixed, loaded),
        output=subject,
        direction=job.report_options.get("direction", "both"),
    )
    document = case.report(**chosen)
    lacking = save_all(document, outputs)
    documents.save_figures(document, figures, chosen.get("logo"))
    show(case.text(lang=job.report_options["lang"]))
    if lacking:
        raise lacking


@click.command(
    epilog="""\b
Examples:
  explain score model.skops tomorrow.csv -o scores.csv --id day --id hour --threshold 0.34
  explain score model.json rows.parquet -o scores.parquet --reasons 5 --shap
  explain score model.json rows/ -o scores.parquet --scheduler tcp://127.0.0.1:8786"""
)
@options.model_and_data
@click.option("-o", "--output", type=options.FILE, metavar="FILE", required=True, help="A .parquet or .csv file.")
@click.option(
    "--id",
    "ids",
    metavar="COLUMN",
    multiple=True,
    help="A column to copy. Repeatable. Default: all that are not inputs.",
)
@click.option("--reasons", type=click.IntRange(0), default=3, metavar="N", help="Reasons for each row. Default: 3.")
@options.direction
@click.option("--shap", is_flag=True, help="Add every SHAP value.")
@click.option(
    "--background", type=options.FILE, metavar="FILE", help="Ordinary rows against which reasons are measured."
)
@click.option(
    "--allow-unknown",
    metavar="COLUMN",
    multiple=True,
    help="A column that may be wholly empty, or hold only unseen categories. Repeatable.",
)
@click.option("--scheduler", metavar="ADDRESS", help="A Dask scheduler whose workers can read DATA, as Parquet.")
@options.decision
@options.general
def score(
    model: str,
    output: str,
    ids: tuple[str, ...],
    reasons: int,
    shap: bool,
    background: str | None,
    allow_unknown: tuple[str, ...],
    scheduler: str | None,
    **shared: Any,
) -> None:
    """Give every row its prediction, action and main reasons."""
    from explain import scoring
    from explain.cli.job import Job

    job = Job(**shared)
    job.check_outputs([output], ("parquet", "csv"), [model])
    if job.validation and not job.targets:
        raise click.UsageError("--validation needs --target, the column that holds its outcomes.")
    estimator = job.model(model)
    scored = scoring.score(
        estimator,
        job.data,
        output=output,
        ids=ids or None,
        reasons=reasons,
        direction=job.report_options.get("direction", "both"),
        shap=shap,
        background=background,
        allow_unknown=allow_unknown,
        validation=job.split(job.validation, estimator) if job.validation else None,
        lang=job.report_options["lang"],
        read=job.reading,
        scheduler=scheduler,
        **{
            name: value
            for name, value in job.explainer_options.items()
            if name not in ("metrics", "by", "groups", "time", "protected", "require", "baseline")
        },
    )
    summary = f"Scored {scored.n_rows:,} row{'s' * (scored.n_rows != 1)} into {output}."
    if scored.threshold is not None:
        summary += f" {scored.n_flagged:,} flagged at a threshold of {scored.threshold:g}."
    if scored.n_tied:
        summary += f" The next {scored.n_tied:,} rows share one score and do not all fit, so none of them is flagged."
    if not scored.exact and (reasons or shap):
        summary += " The reasons are estimated: they add up to each prediction, but are not exact SHAP values."
    show(summary)


@click.command(
    epilog="""\b
Examples:
  explain serve model.skops test.csv --target high --costs 3:1
  explain serve model.skops test.csv --port 8050 --no-browser"""
)
@options.model_and_data
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="Default: any free port.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@options.fixed
@options.explainer
def serve(model: str, port: int, no_browser: bool, fixed: tuple[str, ...], **shared: Any) -> None:
    """Browse rows and their traces, on this computer only."""
    from explain.cli.job import Job

    job = Job(**shared)
    loaded = job.load(model)
    loaded.explainer.serve(
        port=port, lang=job.report_options["lang"], fixed=job.fixed(fixed, loaded), open_browser=not no_browser
    )
