"""Search the segments of one or two conditions for those whose deviations do not average out.

A segment's statistic is its total over the larger of its groups' own spread and the expected one. Flipping the signs
of whole groups at random, and taking the largest statistic each time, gives one threshold for the whole search.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations
from math import comb, inf, log, prod, sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from explain.arrays import Flags, Floats, Ints
from explain.evaluation.boxes import MISSING, N_BINS, Binned, Box, without
from explain.evaluation.deviations import FEWEST_FOR_A_CLAIM, SEGMENT_RISK, Deviations, aimed_share
from explain.evaluation.predictions import Predictions
from explain.evaluation.resampling import ratio
from explain.kernels.rules import cell_totals

_N_FLIPS = 399
_MOST_UNITS = 100
_MOST_PAIRS = 200
_MOST_SEGMENTS = 60_000
_MOST_ROUNDS = 6
_RESOLUTIONS = (N_BINS, 24, 20, 16, 12, 10, 8, 6, 4, 2)
_OVERLAP = 0.65
"""Segments overlap, so their number to this power is about that of the independent tests they are worth."""
_KNOWN_SPREAD = 0.5
"""A likelihood ratio would give it about two thirds."""
_OFF_OVERALL = 4.0
_LARGEST_SHARE = 0.9
_USUAL_FIT = 0.85
"""The part of a fault's statistic that the nearest segment tried keeps."""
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


@dataclass(frozen=True, eq=False)
class _Units:
    """What is flipped: groups, bundled where they are many. `signs` is (draws, units).

    Where errors last, the level of each block of days is a unit too, and the groups keep only what is left. A lasting
    error so counts against the segments that follow time, and hardly against those that cut across it.

    `known` is the say of the expected spread beside the units' own. Independent rows that fall on one side or the other
    have a known spread, and a fault itself widens their own, so going by that alone would hide it.
    """

    group: Ints
    block: Ints | None
    widening: float
    signs: Floats
    known: float

    @classmethod
    def of(cls, rows: Predictions) -> "_Units":
        bootstrap, random = rows.bootstrap, np.random.default_rng([rows.problem.seed, 21])
        group = random.permutation(bootstrap.n_groups)[np.unique(rows.groups, return_inverse=True)[1]] % _MOST_UNITS
        block = bootstrap.cluster % _MOST_UNITS if bootstrap.n_units < bootstrap.n_groups else None
        size = group.max() + 1 + (0 if block is None else block.max() + 1)
        signs = np.asarray(random.choice([-1, 1], (_N_FLIPS, size)), "f4")
        is_known = bootstrap.n_units == len(rows) and (rows.task.classes or aimed_share(rows.task, None))
        return cls(group, block, bootstrap.widening, signs, _KNOWN_SPREAD if is_known else 0.0)

    @cached_property
    def n_groups(self) -> int:
        return int(self.group.max()) + 1

    def shares(self, values: Floats, variance: Floats) -> list[tuple[Ints, Floats, float]]:
        """Parts that add up to `values`: each row's unit, its part, and the factor on that part's spread."""
        if self.block is None:
            return [(self.group, values, self.widening)]
        level = np.bincount(self.block, values) / np.maximum(np.bincount(self.block, variance), 1e-300)
        lasting = level[self.block] * variance
        return [(self.group, values - lasting, 1.0), (self.block, lasting, self.widening)]


@dataclass(frozen=True, eq=False)
class _Tally:
    """For each segment of a family. `parts` is (units, segments), in expected standard deviations of their sum."""

    total: Floats
    parts: Floats
    gain: Floats
    """The squared total over its expected variance; zero where the segment could not be named."""
    known: float

    @cached_property
    def _squares(self) -> Floats:
        return np.asarray(self.known + (1 - self.known) * np.einsum("us,us->s", self.parts, self.parts))

    @cached_property
    def _room(self) -> Floats:
        """The units that a segment reaches. A few more are counted, or two days that agree would seem certain."""
        return np.asarray((np.count_nonzero(self.parts, axis=0) + 3.0) / (1 - self.known))

    @cached_property
    def z(self) -> Floats:
        return self._standardised(self.total, slice(None))

    def _standardised(self, total: Floats, at: Ints | slice) -> Floats:
        return np.asarray(total / np.sqrt(np.maximum(self._squares[at] - total**2 / self._room[at], 1)))

    def largest(self, signs: Floats, least: float) -> Floats:
        """The largest statistic in each draw, or `least`. Few totals come near enough to compute it."""
        needed = least * np.sqrt(np.maximum(self._squares / (1 + least**2 / self._room), 1))
        totals, largest = signs @ self.parts, np.full(len(signs), least)
        np.abs(totals, out=totals)
        draw, segment = np.divmod(np.flatnonzero(totals > needed.astype(np.float32)), len(needed))
        np.maximum.at(largest, draw, self._standardised(totals[draw, segment], segment))
        return largest

    def gains(self, threshold: float) -> Floats:
        return np.where(np.abs(self.z) > threshold, self.gain, 0.0)


def search(rows: Predictions, binned: Binned, every: Sequence[Deviations]) -> Found:
    """Take the segment that is furthest off, set its rows aside, and search again."""
    units = _Units.of(rows)
    scans = [_Scan(binned, found, rows.weight, units) for found in every]
    singles = _families(binned, [(axis,) for axis in range(len(binned.axes))], _MOST_SEGMENTS // len(scans))
    strength = np.max([[np.abs(scan.tally(family).z).max() for family in singles] for scan in scans], axis=0)
    pairs = _pairs(np.argsort(-strength, kind="stable").tolist())
    families = singles + _families(binned, pairs, int(max(_MOST_SEGMENTS, 700 * len(pairs)) / sqrt(len(scans))))
    # The paired axes were chosen by their outcomes, so the pairs that were left out count as tried.
    left_out = 2 * log(max(1, comb(len(singles), 2)) / max(1, len(pairs)))
    n_tested = len(scans) * sum(prod(map(len, family.conditions)) for family in families)
    # Flips understate what skewed errors do by chance. So the normal curve sets a floor.
    least = float(-ndtri(SEGMENT_RISK / 2 / n_tested**_OVERLAP))
    boxes: list[tuple[Box, int, float]] = []
    detectable = threshold = inf
    for round_number in range(_MOST_ROUNDS):
        tallies = [(scan, family, scan.tally(family)) for scan in scans for family in families]
        if round_number and not any(tally.gains(sqrt(least**2 + left_out)).any() for _, _, tally in tallies):
            break
        # A threshold serves until nothing passes it. The faults that were set aside may have raised it.
        if not any(tally.gains(threshold).any() for _, _, tally in tallies):
            largest = np.max([tally.largest(units.signs, least) for _, _, tally in tallies], axis=0)
            chance = float(np.sort(largest)[-int(SEGMENT_RISK * (_N_FLIPS + 1))])
            threshold = sqrt(chance**2 + left_out) * (1 + 1e-3)
        if not round_number:
            detectable = scans[0].detectable(threshold)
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


def _pairs(ranked: Sequence[int]) -> list[tuple[int, ...]]:
    """Every pair of axes; of too many, those whose ranks have the least product, so that the first meet the most."""
    ranks = sorted(
        combinations(range(min(len(ranked), _MOST_PAIRS)), 2), key=lambda pair: (pair[0] + 1) * (pair[1] + 1)
    )
    return [(ranked[first], ranked[second]) for first, second in ranks[:_MOST_PAIRS]]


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
    """Ranges on `resolution` steps, coarser where they have two ends; or each category, and all but each."""
    bins = np.arange(N_BINS)
    if is_ordered:
        edges = np.unique(np.linspace(0, size, min(size, resolution) + 1).round()).tolist()
        inner = edges[1:-1] if resolution >= size else edges[2:-1:2]
        ends = [*((0, edge) for edge in edges[1:-1]), *((edge, size) for edge in edges[1 - has_missing : -1])]
        sets = [(low <= bins) & (bins < high) for low, high in (*ends, *combinations(inner, 2))]
    else:
        sets = [bins == position for position in range(size)]
        sets += [(bins != position) & (bins < size) for position in range(size) if 3 < size <= resolution]
    return np.array(sets + [bins == MISSING] * has_missing)


class _Scan:
    """One kind of deviation, over the rows that no segment has taken yet."""

    def __init__(self, binned: Binned, found: Deviations, weight: Floats, units: _Units) -> None:
        self._binned, self._found, self._weight, self._units = binned, found, weight, units
        self._free = np.ones(len(weight))
        self._codes = np.ascontiguousarray(np.minimum(binned.codes, binned.sizes.astype(np.uint8)).T)
        """For each axis, with missing values just after its last bin."""
        self._raw, self._variance = found.evened(weight)
        self._centre()

    def set_aside(self, inside: Flags) -> None:
        self._free, self._raw, self._variance = (part * ~inside for part in (self._free, self._raw, self._variance))
        self._centre()

    def _centre(self) -> None:
        """A model that is off everywhere would be so in every segment: look for those that differ from the whole."""
        self._values, self._shift, self._n_free = self._raw, 0.0, self._free.sum()
        self._tallies: dict[_Family, _Tally] = {}
        total, totals = self._raw.sum(), np.bincount(self._units.group, self._raw)
        is_off = total**2 > _OFF_OVERALL**2 * max(len(totals) * totals.var(), self._variance.sum())
        if is_off and total * self._found.side >= 0:
            self._shift = float(total / self._variance.sum())
            self._values = self._raw - self._shift * self._variance
        scatter = np.square(np.bincount(self._units.group, self._values)).sum()
        self._shared = max(0.0, float(scatter / (self._variance.sum() or 1)) - 1)
        # In units of the typical deviation, so that single precision suffices on any scale.
        self._unit = sqrt(self._variance.mean()) or 1.0
        terms = [self._values / self._unit, self._variance / self._unit**2, self._free]
        slots = [np.full(len(self._free), slot) for slot in range(len(terms))]
        for units, part, factor in self._units.shares(self._values, self._variance):
            terms.append(part * (factor / self._unit))
            slots.append(slots[-1].max() + 1 + units)
        self._terms, self._slots = np.column_stack(terms), np.column_stack(slots).astype(np.uint8)

    def _statistic(self, inside: Flags) -> float:
        return float(self._summed(inside.astype(np.uint16), [np.array([[0, 1]], dtype=np.float32)]).z[0])

    def _gain(self, total: Floats, variance: Floats, count: Floats) -> Floats:
        plain = total + self._shift * variance
        is_off = (plain * total >= total**2 / 2) & (total * self._found.side >= 0)
        can_be_named = is_off & (count >= FEWEST_FOR_A_CLAIM) & (count <= _LARGEST_SHARE * self._n_free)
        return np.asarray(total**2 / np.where(can_be_named & (variance > 0), variance, inf))

    def tally(self, family: _Family) -> _Tally:
        if family not in self._tallies:
            self._tallies[family] = self._tallied(family)
        return self._tallies[family]

    def _tallied(self, family: _Family) -> _Tally:
        cell, matrices = np.zeros(len(self._free), dtype=np.uint16), []
        for axis, passes in zip(family.axes, family.conditions, strict=True):
            size = int(self._binned.sizes[axis])
            cell = cell * (size + 1) + self._codes[axis]
            matrices.append(passes[:, [*range(size), MISSING]].astype(np.float32))
        return self._summed(cell, matrices)

    def _summed(self, cell: NDArray[np.uint16], matrices: Sequence[Any]) -> _Tally:
        """From each row's cell, and each axis's conditions as a matrix of (conditions, bins)."""
        shape, unit = (3 + self._units.signs.shape[1], prod(matrix.shape[1] for matrix in matrices)), self._unit
        sums = cell_totals(cell, self._slots, self._terms, shape)
        table = sums.astype(np.float32).reshape(-1, matrices[-1].shape[1]) @ matrices[-1].T
        if len(matrices) == 2:
            table = matrices[0] @ table.reshape(-1, matrices[0].shape[1], len(matrices[1]))
        table = table.reshape(len(sums), -1)
        total, variance, count = table[:3].astype(float)
        # What the rows of a group share weighs on a segment as far as it takes whole groups.
        n_groups = self._units.n_groups
        depth = ratio(count * n_groups, self._n_free * np.count_nonzero(table[3 : 3 + n_groups], axis=0))
        expected = variance * (1 + self._shared * np.minimum(depth, 1))
        spread = np.sqrt(np.where((count >= FEWEST_FOR_A_CLAIM) & (expected > 0), expected, inf)).astype(np.float32)
        gain = self._gain(total * unit, variance * unit**2, count)
        return _Tally(total / spread, table[3:] / spread, gain, self._units.known)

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
        totals, expected = (np.bincount(self._units.group, part * inside) for part in (self._values, self._variance))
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
        mass = (self._weight / self._weight.mean() / self._found.scale).sum() / 10
        error = sqrt(self._variance.sum() / 10 * (1 + self._shared / 10)) / mass
        return float((threshold + _MARGIN_FOR_POWER) * error / _USUAL_FIT)
