"""Run the benchmarks and print their tables."""

import os
import platform
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from importlib.metadata import packages_distributions, version
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks import environments, table, timing, whole_process
from benchmarks.shapes import SHAPES
from benchmarks.works import WORKS

_LOG = environments.ROOT / "build" / "benchmarks.log"
_PEERS = (*dict.fromkeys(peer for work in WORKS.values() for peer in work.peers), *whole_process.PEERS)
_INSTALLED_APART = {"shapiq", "Woodelf"}
_BUDGET = 0.8
"""Seconds to spend on repeating one timing."""
_LIBRARIES = ("numba", "numpy", "scikit-learn", "xgboost", "lightgbm", "catboost", "shap")


@dataclass
class Run:
    folder: Path
    shapes: tuple[str, ...]
    peers: tuple[str, ...]
    limit: float
    wrong: list[str] = field(default_factory=list)

    def tables(self, name: str) -> Iterator[str]:
        if name == "report":
            yield from self._report_tables()
        elif rows := [self._row(name, shape) for shape in WORKS[name].shapes if shape in self.shapes]:
            yield table.comparison(WORKS[name].title, rows)

    def _chosen(self, peers: Iterable[str]) -> list[str]:
        return [peer for peer in peers if peer in self.peers]

    def _case(self, shape: str) -> Path:
        path = self.folder / f"{shape}.pickle"
        if not path.exists() and not timing.apart(_LOG, None, timing.fit, shape, path):
            raise click.ClickException(f"Could not fit {shape}. See {_LOG}.")
        return path

    def _row(self, name: str, shape: str) -> table.Row:
        click.echo(f"{name}: {shape}", err=True)
        work = WORKS[name]
        case, peers, goal = self._case(shape), self._chosen(work.peers_on(shape)), work.goal_on(shape)
        grids = timing.apart(_LOG, None, timing.profile_grids, case) if work.profiles else None
        ours = timing.apart(_LOG, None, timing.measure, work, "explain", case, grids, _BUDGET)
        # A peer is stopped only once it has let us meet the goal, and never if it is the only one to check.
        limit = max(self.limit, 1.1 * (goal or 1) * ours.seconds) if ours and len(peers) > 1 else None
        theirs = {peer: timing.apart(_LOG, limit, timing.measure, work, peer, case, grids, _BUDGET) for peer in peers}
        return self._checked(name, table.Row(shape, ours, theirs, goal))

    def _report_tables(self) -> Iterator[str]:
        rows, added = [], []
        for shape in filter(self.shapes.__contains__, whole_process.GOALS):
            click.echo(f"report: {shape}", err=True)
            row = whole_process.to_html(shape, self._case(shape), _LOG, self._chosen(whole_process.PEERS))
            rows.append(self._checked("report", row))
            added.append(whole_process.against_html(row, self._case(shape), _LOG))
        if rows:
            yield table.comparison(whole_process.TITLE, rows)
            yield table.markdown(whole_process.ADDED_TITLE, whole_process.ADDED_HEADER, added)

    def _checked(self, name: str, row: table.Row) -> table.Row:
        if not row.agrees:
            self.wrong.append(f"{name} on {row.shape}")
        return row


def _setting(shapes: tuple[str, ...], peers: set[str]) -> str:
    described = (
        [name, SHAPES[name].library, SHAPES[name].description, str(SHAPES[name].n_features)] for name in shapes
    )
    names = [*_LIBRARIES, *sorted(map(str.lower, peers & _INSTALLED_APART))]
    versions = [f"{name} {_version(name)}" for name in names]
    versions += [f"{name} {environments.version_in(name)}" for name in whole_process.PEERS if name in peers]
    machine = f"{platform.system()}, {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}"
    shape_table = table.markdown("Shapes", ["Shape", "Library", "Model", "Features"], described)
    return f"{machine}; {', '.join(versions)}.\n\n{shape_table}"


def _version(name: str) -> str:
    return version(packages_distributions().get(name, [name])[0])


@click.command()
@click.option("--work", "works", multiple=True, type=click.Choice([*WORKS, "report"]), help="Only these tables.")
@click.option("--shape", "shapes", multiple=True, type=click.Choice(list(SHAPES)), help="Only these rows.")
@click.option("--peer", "peers", multiple=True, type=click.Choice(_PEERS), help="Only these columns.")
@click.option("--alone", is_flag=True, help="Time no peer.")
@click.option("--limit", default=6.0, show_default=True, help="Seconds after which one of several peers is stopped.")
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Also write the tables here.")
def main(
    works: tuple[str, ...],
    shapes: tuple[str, ...],
    peers: tuple[str, ...],
    alone: bool,
    limit: float,
    output: Path | None,
) -> None:
    """Time explain beside its peers, check that the answers agree, and print the tables as Markdown."""
    works, shapes, peers = works or (*WORKS, "report"), shapes or tuple(SHAPES), () if alone else peers or _PEERS
    needed = {peer for name in works for peer in (WORKS[name].peers if name in WORKS else whole_process.PEERS)}
    needed &= set(peers)
    if needed & {*_INSTALLED_APART, *whole_process.PEERS} and sys.version_info < (3, 12):
        raise click.ClickException("The peers' newest releases need Python 3.12 or newer.")
    os.environ.update(dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1"))
    # A peer that is stopped leaves its progress bar's lock behind.
    os.environ["PYTHONWARNINGS"] = "ignore::UserWarning:multiprocessing.resource_tracker"
    if needed & _INSTALLED_APART:
        environments.add_peers()
    _LOG.parent.mkdir(exist_ok=True)
    _LOG.write_text("")
    parts = [_setting(shapes, needed)]
    click.echo(parts[0])
    with TemporaryDirectory() as folder:
        run = Run(Path(folder), shapes, peers, limit)
        for name in works:
            for text in run.tables(name):
                click.echo(text)
                parts.append(text)
    if output:
        output.write_text("\n".join(parts))
    if run.wrong:
        raise click.ClickException(f"We failed, or matched no peer, in: {'; '.join(run.wrong)}. See {_LOG}.")


if __name__ == "__main__":
    main()
