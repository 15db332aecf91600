"""The command line. Heavy libraries are imported inside the commands, so that `--help` is instant."""

import click

from explain import __version__
from explain.cli.program import Program
from explain.cli.reports import compare, report, rules
from explain.cli.rows import score, serve, trace

__all__ = ["main"]


@click.group(
    "explain",
    cls=Program,
    commands=[report, trace, rules, compare, score, serve],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="""\b
Examples:
  explain report model.skops test.csv --target high -o report.pdf
  explain trace model.skops test.csv --where day=298 --where hour=17
  explain score model.skops tomorrow.csv -o scores.csv

\b
Exit codes:
  0  done                       3  a check named by --fail-on was raised
  1  a file or value is wrong   4  a program, library or cluster is missing
  2  the command is mistyped    70 a fault in explain
  130, 143  stopped by Ctrl-C or SIGTERM""",
)
@click.version_option(__version__, message="%(prog)s %(version)s")
def main() -> None:
    """Explain a fitted tree, forest or boosting model."""
