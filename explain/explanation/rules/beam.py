"""Find the box of bins that holds the most gain."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from explain.arrays import Floats
from explain.evaluation.boxes import Binned, Box, tightened, without
from explain.kernels.rules import total_within

_WIDTH = 4
_POLISHED = 2
_MOST_ROUNDS = 4
_IN_FULL = np.ones(1)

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
            self._known_totals[key] = self.binned.totals(self.gains, self.binned.inside(box))
        return self._known_totals[key]

    @cached_property
    def _known_totals(self) -> dict[_Key, Floats]:
        return {}

    def _completed(self, box: Box) -> tuple[float, Box]:
        totals = self._totals(box)
        (passes,), (gains,), _ = self.binned.best_sets(totals, _IN_FULL, _IN_FULL * self.penalty)
        gains[list(box)] = -np.inf
        axis, plain = int(gains.argmax()), float((totals[0, :, 0] - totals[0, :, 1]).sum())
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
        discounts = np.array([1.0, won / lost, (won / lost) ** 0.5] if won < lost else [1.0])
        passes, _, held = self.binned.best_sets(totals, discounts, self.penalty * discounts)
        kept_won, kept_lost = held[..., 0], held[..., 1]
        promises = np.where(kept_lost < lost * (1 - 1e-9), kept_won**2 / (kept_won + kept_lost + 1e-300), 0)
        nets = kept_won - kept_lost
        likeliest, richest = np.argsort(-promises)[:, :2].tolist(), nets.argmax(axis=1).tolist()
        return [
            (promise[axis], net[axis], tightened(box, axis, passes[turn, axis]))
            for turn, (promise, net) in enumerate(zip(promises.tolist(), nets.tolist(), strict=True))
            for axis in {*likeliest[turn], richest[turn]}
            if promise[axis] > 0
        ]


def _key(box: Box) -> _Key:
    return frozenset((axis, passes.tobytes()) for axis, passes in box.items())
