"""Search the segments of one or two conditions for those whose deviations do not average out.

A segment's statistic is its total over the larger of its groups' own spread and the expected one. Flipping the signs
of whole groups at random, and taking the largest statistic each time, gives one threshold for the whole search.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations, pairwise
from math import comb, inf, log, sqrt

import numpy as np

from explain.arrays import Flags, Floats, Ints
from explain.evaluation.boxes import MISSING, N_BINS, Binned, Box, without
from explain.evaluation.deviations import FEWEST_FOR_A_CLAIM, SEGMENT_RISK, Deviations
from explain.evaluation.predictions import Predictions

_N_FLIPS = 399
_MOST_UNITS = 96
_MOST_PAIRED_AXES = 16
_MOST_SEGMENTS = 60_000
_MOST_ROUNDS = 6
_RESOLUTIONS = (N_BINS, 24, 16, 12, 8, 6, 5, 4, 3, 2)
_LEAST_THRESHOLD = 2.8
_OFF_OVERALL = 4.0
_LARGEST_SHARE = 0.9
_MARGIN_FOR_POWER = 1.28
"""Standard errors beyond the threshold, from which nine faults in ten are found."""


@dataclass(frozen=True, eq=False)
class Found:
    """Boxes with the position of the deviations that are off in them, and the sign."""

    boxes: list[tuple[Box, int, float]]
    n_tested: int
    detectable: float


@dataclass(frozen=True, eq=False)
class _Family:
    """Every segment of one axis or of a pair: for each axis, its conditions as rows of bins that pass."""

    axes: tuple[int, ...]
    conditions: tuple[Flags, ...]

    def box(self, position: int) -> Box:
        places = np.unravel_index(position, [len(passes) for passes in self.conditions])
        return {axis: passes[at] for axis, passes, at in zip(self.axes, self.conditions, places, strict=True)}


def search(rows: Predictions, binned: Binned, every: Sequence[Deviations]) -> Found:
    """Take the segment that is furthest off, set its rows aside, and search again."""
    units, signs = _units_and_signs(rows)
    scans = [_Scan(binned, found, rows.weight, units) for found in every]
    singles = _families(binned, [(axis,) for axis in range(len(binned.axes))], _MOST_SEGMENTS // len(scans))
    strength = np.max([[np.abs(scan.tally(family).z).max() for family in singles] for scan in scans], axis=0)
    paired = np.sort(np.argsort(-strength, kind="stable")[:_MOST_PAIRED_AXES]).tolist()
    families = singles + _families(binned, list(combinations(paired, 2)), int(_MOST_SEGMENTS / sqrt(len(scans))))
    # The paired axes were chosen by their outcomes, so the pairs that were left out count as tried.
    left_out = 2 * log(max(1, comb(len(singles), 2)) / max(1, comb(len(paired), 2)))
    boxes: list[tuple[Box, int, float]] = []
    n_tested, detectable = 0, inf
    for round_number in range(_MOST_ROUNDS):
        tallies = [(scan, family, scan.tally(family)) for scan in scans for family in families]
        largest = np.max([np.abs(signs @ tally.parts).max(axis=1) for _, _, tally in tallies], axis=0)
        chance = float(np.sort(largest)[-int(SEGMENT_RISK * (_N_FLIPS + 1))])
        threshold = max(_LEAST_THRESHOLD, rows.bootstrap.widening * sqrt(chance**2 + left_out)) + 1e-4
        if not round_number:
            n_tested, detectable = sum(len(tally.z) for _, _, tally in tallies), scans[0].detectable(threshold)
        scan, family, tally = max(tallies, key=lambda entry: entry[2].gains(threshold).max())
        best = int(tally.gains(threshold).argmax())
        if not tally.gains(threshold)[best]:
            break
        sign = float(np.sign(tally.z[best]))
        box = scan.refined(family.box(best), sign, threshold)
        boxes.append((box, scans.index(scan), sign))
        for each in scans:
            each.set_aside(binned.inside(box))
    return Found(boxes, n_tested, detectable)


def _units_and_signs(rows: Predictions) -> tuple[Ints, Floats]:
    """Groups, bundled where they are many, and their signs in each draw. The groups of one cluster flip together."""
    bootstrap = rows.bootstrap
    n_clusters = min(bootstrap.n_clusters, _MOST_UNITS)
    cluster, within = bootstrap.cluster % n_clusters, max(1, _MOST_UNITS // n_clusters)
    cells, cell = np.unique(cluster * (rows.groups.max() + 1) + rows.groups, return_inverse=True)
    bundle = (np.arange(len(cells)) % within)[cell]
    used, units = np.unique(cluster * within + bundle, return_inverse=True)
    flips = np.random.default_rng([rows.problem.seed, 21]).choice(np.float32([-1, 1]), (_N_FLIPS, n_clusters))
    return units, flips[:, used // within]


def _families(binned: Binned, sets: Sequence[tuple[int, ...]], most: int) -> list[_Family]:
    """For each set of axes, the finest conditions that its share of `most` segments allows."""
    has_missing = (binned.codes == MISSING).any(axis=0).tolist()
    shapes = list(zip(binned.sizes.tolist(), binned.is_ordered.tolist(), has_missing, strict=True))
    families = []
    for axes in sets:
        for resolution in _RESOLUTIONS:
            conditions = tuple(_conditions(*shapes[axis], resolution) for axis in axes)
            if np.prod([len(passes) for passes in conditions]) * len(sets) <= most:
                break
        families.append(_Family(axes, conditions))
    return families


@cache
def _conditions(size: int, is_ordered: bool, has_missing: bool, resolution: int) -> Flags:
    """Each range between at most `resolution` steps; or each category, and all but each."""
    bins = np.arange(N_BINS)
    if is_ordered:
        edges = np.unique(np.linspace(0, size, min(size, resolution) + 1).round())
        sets = [(low <= bins) & (bins < high) for low, high in combinations(edges, 2) if has_missing or high - low < size]
    else:
        sets = [bins == position for position in range(size)]
        sets += [(bins != position) & (bins < size) for position in range(size) if 3 < size <= resolution]
    return np.array(sets + [bins == MISSING] * has_missing)


@dataclass(frozen=True, eq=False)
class _Tally:
    """For each segment of a family. `parts` is (units, segments), and adds up to the statistic `z`."""

    parts: Floats
    z: Floats
    gain: Floats
    """The squared total over its expected variance; zero where the segment could not be named."""

    def gains(self, threshold: float) -> Floats:
        return np.where(np.abs(self.z) > threshold, self.gain, 0.0)


class _Scan:
    """One kind of deviation, over the rows that no segment has taken yet."""

    def __init__(self, binned: Binned, found: Deviations, weight: Floats, units: Ints) -> None:
        self._binned, self._found, self._weight, self._units = binned, found, weight, units
        self._n_units = int(units.max()) + 1
        self._free = np.ones(len(units))
        self._raw, self._variance = found.evened(weight)
        self._centre()

    def set_aside(self, inside: Flags) -> None:
        self._free, self._raw, self._variance = (part * ~inside for part in (self._free, self._raw, self._variance))
        self._centre()

    def _centre(self) -> None:
        """A model that is off everywhere would be so in every segment: look for those that differ from the whole."""
        self._values, self._shift = self._raw, 0.0
        self._tallies: dict[_Family, _Tally] = {}
        if abs(z := self._statistic(self._free > 0)) > _OFF_OVERALL or abs(z) > 0.75 * sqrt(self._n_units):
            self._shift = float(self._raw.sum() / self._variance.sum()) * (z * self._found.side >= 0)
            self._values = self._raw - self._shift * self._variance

    def _statistic(self, inside: Flags) -> float:
        totals = np.bincount(self._units, self._values * inside)
        return float(totals.sum() / sqrt(max(totals @ totals, self._variance @ inside, 1e-300)))

    def _gain(self, total: Floats, variance: Floats, count: Floats) -> Floats:
        plain = total + self._shift * variance
        is_off = (plain * total >= total**2 / 2) & (total * self._found.side >= 0)
        can_be_named = is_off & (count >= FEWEST_FOR_A_CLAIM) & (count <= _LARGEST_SHARE * self._free.sum())
        return np.asarray(total**2 / np.where(can_be_named & (variance > 0), variance, inf))

    def tally(self, family: _Family) -> _Tally:
        if family not in self._tallies:
            self._tallies[family] = self._tallied(family)
        return self._tallies[family]

    def _tallied(self, family: _Family) -> _Tally:
        cell, shape = np.zeros(len(self._units), dtype=np.intp), []
        matrices = []
        for axis, passes in zip(family.axes, family.conditions, strict=True):
            size = int(self._binned.sizes[axis])
            cell = cell * (size + 1) + np.minimum(self._binned.codes[:, axis], size)
            matrices.append(passes[:, [*range(size), MISSING]].astype(np.float32))
            shape.append(size + 1)
        n_cells = int(np.prod(shape))
        # In units of the typical deviation, so that single precision suffices on any scale.
        unit = sqrt(self._variance.mean()) or 1.0
        by_unit = np.bincount(self._units * n_cells + cell, self._values, self._n_units * n_cells) / unit
        others = np.bincount(cell, self._variance, n_cells) / unit**2, np.bincount(cell, self._free, n_cells)
        table = np.concatenate([by_unit, *others], dtype=np.float32).reshape(-1, shape[-1]) @ matrices[-1].T
        if len(shape) == 2:
            table = matrices[0] @ table.reshape(self._n_units + 2, shape[0], -1)
        table = table.reshape(self._n_units + 2, -1)
        totals, variance, count = table[:-2], table[-2], table[-1]
        spread = np.sqrt(np.maximum(np.einsum("us,us->s", totals, totals), variance))
        total = totals.sum(axis=0)
        totals /= (spread := np.where((count >= FEWEST_FOR_A_CLAIM) & (spread > 0), spread, np.float32(inf)))
        return _Tally(totals, total / spread, self._gain(total * np.float64(unit), variance * np.float64(unit**2), count))

    def refined(self, box: Box, sign: float, threshold: float) -> Box:
        """The box with the bounds that fit best, and with a second condition only if that tells much more."""
        fitted, gain = box, 0.0
        for _ in range(3):
            bases = [fitted] if len(fitted) == 1 else [without(fitted, axis) for axis in fitted]
            gain, fitted = max([(gain, fitted), *(self._extended(base, sign) for base in bases)], key=lambda e: e[0])
        single_gain, single = self._extended({}, sign)
        luck = 2 * log(10 * self._binned.sizes.sum()) * self._overdispersion(self._binned.inside(single))
        choices = [fitted, single] if gain > max(single_gain + luck, 1.1 * single_gain) else [single, fitted]
        return next((new for new in choices if sign * self._statistic(self._binned.inside(new)) > threshold), box)

    def _overdispersion(self, inside: Flags) -> float:
        totals, expected = (np.bincount(self._units, part * inside) for part in (self._values, self._variance))
        scatter = totals - expected * totals.sum() / expected.sum()
        return float(np.clip(scatter @ scatter / expected.sum(), 1, 2))

    def _extended(self, box: Box, sign: float) -> tuple[float, Box]:
        """The best box with one more condition, on another axis."""
        binned = self._binned
        sums = np.stack([binned.sums(part, box) for part in (self._values, self._variance, self._free)], axis=-1)
        best: tuple[float, Box] = 0.0, box
        for axis in (axis for axis in range(len(binned.axes)) if axis not in box):
            passes = self._fine_conditions(axis, sums[axis], sign)
            total, variance, count = (passes @ sums[axis]).T
            gains = self._gain(total, variance, count) * (sign * total > 0)
            # An open end, or a shorter list, is worth a slightly worse fit.
            n_parts = np.diff(passes[:, : binned.sizes[axis]]).sum(axis=1) if binned.is_ordered[axis] else passes.sum(1)
            gains -= 2 * n_parts
            if gains.max() > best[0]:
                best = float(gains.max()), box | {axis: passes[gains.argmax()]}
        return best

    def _fine_conditions(self, axis: int, sums: Floats, sign: float) -> Flags:
        size, has_missing = int(self._binned.sizes[axis]), bool(sums[MISSING, 2])
        if self._binned.is_ordered[axis]:
            ranges = _conditions(size, True, has_missing, N_BINS)
            is_clock = self._binned.axes[axis].column.is_hour or self._binned.axes[axis].part is not None
            return np.concatenate([ranges, ~ranges & (np.arange(N_BINS) < size)]) if is_clock else ranges
        order = np.argsort(-sign * sums[:, 0] / np.maximum(sums[:, 1], 1e-300), kind="stable")
        order = order[sums[order, 2] > 0]
        passes = np.zeros((max(1, len(order)), N_BINS), dtype=bool)
        passes[:, order] = np.tri(len(passes), len(order), dtype=bool)
        return passes

    def detectable(self, threshold: float) -> float:
        """The gap that would most likely have been found in a tenth of the rows, spread over all groups."""
        # A fault adds to its own groups' spread, so few groups cap the statistic.
        room = 1 - threshold**2 / self._n_units
        totals = np.bincount(self._units, self._values)
        shared = max(0.0, float(totals.var() * len(totals) / self._variance.sum()) - 1) / 10
        mass = (self._weight / self._weight.mean() / self._found.scale).sum() / 10
        error = sqrt(self._variance.sum() / 10 * (1 + shared)) / mass
        return (threshold / sqrt(room) + _MARGIN_FOR_POWER) * error / 0.9 if room > 0 else inf
