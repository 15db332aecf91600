"""Find the box of bins that holds the most gain."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from explain.analyses.rules.boxes import Binned, Box, tightened, total_within, without
from explain.arrays import Flags, Floats

_WIDTH = 4
_POLISHED = 2
_MOST_ROUNDS = 4

_Key = frozenset[tuple[int, bytes]]


@dataclass(frozen=True, eq=False)
class BoxSearch:
    """A box is worth the gains of its rows, less `penalty` for each bound."""

    binned: Binned
    gains: Floats
    penalty: float
    max_conditions: int

    def best(self) -> Box:
        """Grow a few boxes side by side, a condition at a time, and polish the best."""
        beam: list[Box] = [{}]
        finished: list[tuple[float, Box]] = [(-np.inf, {})]
        for _ in range(self.max_conditions):
            options = {_key(box): (promise, net, box) for old in beam for promise, net, box in self._extensions(old)}
            ranked = sorted(options.values(), key=lambda option: -option[0])[:_WIDTH]
            finished += [(net - self.cost(box), box) for _, net, box in options.values()]
            beam = [box for _, _, box in ranked]
        finished.sort(key=lambda entry: -entry[0])
        starts = {_key(box): box for _, box in [*finished[:_POLISHED], *((0, box) for box in beam[:1])]}
        return max(map(self.polished, starts.values()), key=self.worth)

    def polished(self, box: Box) -> Box:
        """Refit, replace or drop each condition given the others, and add one where there is room."""
        worth = self.worth(box)
        for _ in range(_MOST_ROUNDS):
            before = worth
            for axis in [*box, -1]:
                if axis in box or len(box) < self.max_conditions:
                    worth, box = max((worth, box), self._completed(without(box, axis)), key=lambda entry: entry[0])
            if worth <= before + self.penalty / 100:
                break
        return box

    def worth(self, box: Box) -> float:
        return total_within(self.gains, self.binned.inside(box)) - self.cost(box)

    def cost(self, box: Box) -> float:
        """A range with two ends counts twice."""
        sizes, is_ordered = self.binned.sizes, self.binned.is_ordered
        two_ended = sum(is_ordered[axis] and not (box[axis][0] or box[axis][sizes[axis] - 1]) for axis in box)
        return self.penalty * float(len(box) + two_ended)

    def _totals(self, box: Box) -> Floats:
        """Kept, since growing and polishing meet the same boxes again and again."""
        if (key := _key(box)) not in self._known_totals:
            self._known_totals[key] = self.binned.totals(self.gains, self.binned.inside(box) & self._matters)
        return self._known_totals[key]

    @cached_property
    def _known_totals(self) -> dict[_Key, Floats]:
        return {}

    @cached_property
    def _matters(self) -> Flags:
        return np.asarray(self.gains != 0)

    def _completed(self, box: Box) -> tuple[float, Box]:
        totals = self._totals(box)
        sums = totals[..., 0] - totals[..., 1]
        passes, gains = self.binned.best_sets(sums, self.penalty)
        gains[list(box)] = -np.inf
        axis, plain = int(gains.argmax()), float(sums[0].sum())
        if gains[axis] <= plain:
            return plain - self.cost(box), box
        return float(gains[axis]) - self.cost(box), box | {axis: passes[axis]}

    def _extensions(self, box: Box) -> list[tuple[float, float, Box]]:
        """The best further conditions, with their promise and their net gain.

        A first condition may hold more loss than gain and still lead to the best box, so conditions are also
        fitted with the losses discounted, and ranked by the gain that they hold times its purity.
        """
        totals = self._totals(box)
        won, lost = totals[0].sum(axis=0)
        if won == 0 or lost == 0:
            return []
        options = []
        for discount in {1.0, min(1.0, won / lost), min(1.0, (won / lost) ** 0.5)}:
            passes, _ = self.binned.best_sets(totals[..., 0] - discount * totals[..., 1], self.penalty * discount)
            kept_won, kept_lost = np.matmul(passes[:, None, :], totals)[:, 0].T
            promise = np.where(kept_lost < lost * (1 - 1e-9), kept_won**2 / (kept_won + kept_lost + 1e-300), 0)
            net = kept_won - kept_lost
            for axis in {*np.argsort(-promise)[:2].tolist(), int(net.argmax())}:
                if promise[axis] > 0:
                    options.append((float(promise[axis]), float(net[axis]), tightened(box, axis, passes[axis])))
        return options


def _key(box: Box) -> _Key:
    return frozenset((axis, passes.tobytes()) for axis, passes in box.items())
