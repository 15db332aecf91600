"""How the program speaks and ends: results on standard output, one-line errors, documented exit codes."""

import atexit
import gc
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from types import TracebackType
from typing import Any, NoReturn

import click

from explain.errors import ExplainError, SetupError, suggestion


class Exit(IntEnum):
    """Click itself uses 2 for a mistyped command."""

    DONE = 0
    BAD_INPUT = 1
    CHECK_RAISED = 3
    SETUP = 4
    FAULT = 70
    INTERRUPTED = 130


def show(result: str) -> None:
    """Print a result: as UTF-8 into a pipe, and on a terminal without any codes that came in with the data."""
    text = result.rstrip("\n")
    if sys.stdout.isatty():
        encoding = sys.stdout.encoding
        click.echo(text.encode(encoding, "replace").decode(encoding), color=False)
    else:
        click.echo(text.encode(errors="replace"))


def status(message: str) -> None:
    """Tell a person at a terminal what is going on."""
    if sys.stderr.isatty():
        click.echo(message, err=True, color=False)


def complain(kind: str, message: object) -> None:
    """One line on standard error."""
    click.echo(f"{kind}: {' '.join(str(message).split())}", err=True, color=False)


@contextmanager
def collecting_seldom() -> Iterator[None]:
    """For a short command. Its objects mostly stay alive, and collecting among them would take a fifth of its time."""
    thresholds = gc.get_threshold()
    gc.set_threshold(1_000_000)
    try:
        yield
    finally:
        # This counts them as old, or the next allocation would start a collection among them all.
        gc.freeze()
        gc.unfreeze()
        gc.set_threshold(*thresholds)


class Program(click.Group):
    """A group of commands that never ends in a traceback."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if args[0] not in self.commands and not args[0].startswith("-") and not ctx.resilient_parsing:
            ctx.fail(f"There is no command {args[0]!r}. {suggestion(args[0], self.commands)}")
        return super().resolve_command(ctx, args)

    def main(self, *args: Any, **options: Any) -> NoReturn:
        previous = sys.excepthook
        if not os.environ.get("EXPLAIN_TRACEBACK"):
            sys.excepthook = _report_fault
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: complain("Warning", message)
            code = self._run(*args, **{**options, "standalone_mode": False})
        sys.excepthook = previous
        # Every output is closed by now, and collecting the libraries' objects on the way out would take 0.4 s.
        atexit.register(gc.freeze)
        sys.exit(code)

    def _run(self, *args: Any, **options: Any) -> int:
        try:
            return int(super().main(*args, **options) or Exit.DONE)
        except click.exceptions.NoArgsIsHelpError as error:
            error.show()
            return error.exit_code
        except click.UsageError as error:
            command = error.ctx.command_path if error.ctx else self.name
            complain("Error", f"{error.format_message()} See '{command} --help'.")
            return error.exit_code
        except click.Abort:
            complain("Stopped", "No file was left half written.")
            return Exit.INTERRUPTED
        except MemoryError:
            complain("Error", "The machine ran out of memory. Use fewer rows, or a larger machine.")
            return Exit.SETUP
        except ExplainError as error:
            complain("Error", error)
            return Exit.SETUP if isinstance(error, SetupError) else Exit.BAD_INPUT


def _report_fault(kind: type[BaseException], error: BaseException, _: TracebackType | None) -> None:
    complain(
        "Error",
        f"explain failed unexpectedly ({kind.__name__}: {error}). "
        "Run it again with EXPLAIN_TRACEBACK=1 and report what it prints.",
    )
    sys.exit(Exit.FAULT)
