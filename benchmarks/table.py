"""Compare the answers and write the results as Markdown."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from benchmarks.shapes import HELD_OUT
from benchmarks.timing import Timing

TOLERANCE = 1e-4
"""Of the largest value. Several peers work in single precision."""
NOTICEABLE_SECONDS = 1
"""A goal holds only where the fastest peer needs this long."""


@dataclass(frozen=True)
class Row:
    shape: str
    ours: Timing | None
    peers: dict[str, Timing | None]
    """None where a peer failed."""
    goal: float | None

    def gap(self, peer: Timing) -> float | None:
        """How far a peer's answer is from ours, as a share of our largest value."""
        if self.ours is None or peer.answer is None:
            return None
        theirs, ours = peer.answer, self.ours.answer[: len(peer.answer)]
        if ours.shape != theirs.shape:
            # A peer explains a pipeline's dummy columns, so only a row's total can be compared.
            ours, theirs = (values.reshape(len(values), -1).sum(axis=1) for values in (ours, theirs))
        return float(np.abs(theirs - ours).max() / np.abs(ours).max())

    @property
    def agrees(self) -> bool:
        """Whether we finished, and match at least one peer if any gave an answer."""
        gaps = [gap for peer in self.peers.values() if peer and (gap := self.gap(peer)) is not None]
        return self.ours is not None and (not gaps or any(gap <= TOLERANCE for gap in gaps))

    def cells(self, names: Sequence[str]) -> list[str]:
        label = self.shape + " (held out)" * (self.shape in HELD_OUT)
        times = [self._peer_cell(name) for name in names]
        rivals = [peer for peer in self.peers.values() if peer and not np.isnan(self.gap(peer) or 0)]
        if self.ours is None or not rivals:
            return [label, seconds(self.ours.seconds) if self.ours else "failed", *times, "", "", "", ""]
        fastest = min(rivals, key=lambda peer: peer.seconds)
        ratio = fastest.seconds / self.ours.seconds
        digits = 0 if ratio >= 20 else 1 if ratio >= 3 else 2
        goal = self.goal if fastest.seconds >= NOTICEABLE_SECONDS else None
        verdict = [
            f"{'> ' * fastest.was_stopped}{ratio:,.{digits}f}",
            "" if goal is None else f"{goal:g}" + " **short**" * (ratio < goal),
        ]
        memory = " / ".join("?" if t.megabytes is None else f"{t.megabytes:,.0f}" for t in (self.ours, fastest))
        gaps = [gap for peer in rivals if (gap := self.gap(peer)) is not None]
        return [label, seconds(self.ours.seconds), *times, *verdict, memory, f"{min(gaps):.0e}" if gaps else ""]

    def _peer_cell(self, name: str) -> str:
        peer = self.peers.get(name)
        if peer is None:
            return "fails" if name in self.peers else ""
        gap = self.gap(peer) or 0
        if np.isnan(gap):
            return "gives NaN"
        notes = [f"{peer.rows_timed:,} rows"] if peer.rows_timed else []
        notes += [f"differs by {gap:.0e}"] if gap > TOLERANCE else []
        return "> " * peer.was_stopped + seconds(peer.seconds) + f" ({', '.join(notes)})" * bool(notes)


def seconds(duration: float) -> str:
    value, unit = (duration, "s") if duration >= 1 else (duration * 1000, "ms")
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:#.3g} {unit}"


def markdown(title: str, header: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    rows = [header, ["---"] * len(header), *lines]
    return f"### {title}\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in rows)


def comparison(title: str, rows: Sequence[Row]) -> str:
    names = list(dict.fromkeys(name for row in rows for name in row.peers))
    header = ["Shape", "explain", *names, "Ratio", "Goal", "MB", "Gap"]
    return markdown(title, header, (row.cells(names) for row in rows))
