"""Build a short list of rules that mimics the model: add one at a time, and refit the others around it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from explain.arrays import Flags, Floats
from explain.evaluation.boxes import Box
from explain.explanation.rules.beam import BoxSearch
from explain.explanation.rules.pool import Pool, targets
from explain.explanation.rules.splits import best_split, grow
from explain.inputs.bins import SMALLEST_SHOWN
from explain.kernels.rules import overwrite, total_within

# What a rule, and each bound in it, must earn, as shares of the loss without any rules.
_RULE_PRICE = 0.001
_BOUND_PRICE = 0.0004
_REGIONS_TRIED = 3
_ATTEMPTS = 4
_FEWEST_PRICED = 20
_IDLE_RULE_ROWS = 5


@dataclass(frozen=True, eq=False)
class Clause:
    """A box, its rows, its answer (a decision, or standardised targets), and that answer's losses."""

    box: Box
    inside: Flags
    answer: Floats
    losses: Floats


class ListSearch:
    """First-match rules, of which the last is the default. With `only_flags`, the others all decide 1."""

    def __init__(self, pool: Pool, *, only_flags: bool, max_conditions: int) -> None:
        self._pool, self._only_flags, self._max_conditions = pool, only_flags, max_conditions
        self._targets = np.asfortranarray(targets(pool.scores, pool.decisions))
        everything = np.ones(len(pool.weight), dtype=bool)
        self._start = self._clause({}, np.zeros(1) if only_flags else self._answer(everything))

    def run(self, max_rules: int) -> list[Clause]:
        """The better of two searches: one from nothing, and one from the leaves of a tree."""
        if not self._pool.binned.axes or self._scale == 0:
            return [self._start]
        starts = [self._start], self._refitted(self._leaves(max_rules), afresh=False)
        return self._pruned(min((self._improved(start, max_rules) for start in starts), key=self._loss))

    def _pruned(self, clauses: list[Clause]) -> list[Clause]:
        """Drop the rules that do nothing for real rows, and little for the copies."""
        for at in reversed(range(len(clauses) - 1)):
            earlier, clause, later = clauses[:at], clauses[at], clauses[at + 1 :]
            gains = self._gains(earlier, later, clause.losses) * clause.inside
            if gains[: len(self._pool.real)].sum() <= 0 and gains.sum() < _IDLE_RULE_ROWS * self._one_row:
                clauses = [*earlier, *later]
        return self._answered(clauses)

    def _leaves(self, max_rules: int) -> list[Clause]:
        pool, size = self._pool, 2 * max_rules if self._only_flags else max_rules + 1
        limits = {"n_leaves": size, "max_conditions": self._max_conditions}
        boxes, _ = grow(pool.binned, self._targets, pool.weight, len(pool.real), **limits)
        leaves = [self._clause(box, self._answer(pool.binned.inside(box))) for box in boxes]
        leaves.sort(key=lambda leaf: total_within(pool.weight, leaf.inside))
        if self._only_flags:
            return [*[leaf for leaf in leaves if leaf.answer[0]][-max_rules:], self._start]
        return [*leaves[:-1], self._clause({}, leaves[-1].answer)]

    def _improved(self, clauses: list[Clause], max_rules: int) -> list[Clause]:
        for _ in range(max_rules + 3 - len(clauses)):
            if len(clauses) > max_rules:
                # With the list full, the weakest rule may make way for a better one.
                base = min((clauses[:at] + clauses[at + 1 :] for at in range(max_rules)), key=self._loss)
            else:
                base = clauses
            longer = min(self._proposals(base), key=self._loss, default=base)
            longer = self._refitted(longer, afresh=False)
            if self._loss(longer) >= self._loss(clauses) - 1e-9 * self._scale:
                break
            clauses = longer
        return self._refitted(self._refitted(clauses, afresh=True), afresh=False)

    @cached_property
    def _scale(self) -> float:
        return float(self._start.losses.sum())

    @cached_property
    def _one_row(self) -> float:
        """The loss that one real row stands for, with its copies."""
        n_losing = int(np.count_nonzero(self._start.losses[: len(self._pool.real)]))
        return 0.0 if self._pool.decisions is None else self._scale / max(_FEWEST_PRICED, n_losing)

    @cached_property
    def _rule_price(self) -> float:
        return max(_RULE_PRICE * self._scale, self._one_row / 4)

    def _search(self, gains: Floats) -> BoxSearch:
        return BoxSearch(self._pool.binned, gains, _BOUND_PRICE * self._scale, self._max_conditions)

    def _answer(self, rows: Flags) -> Floats:
        pool, weight = self._pool, self._pool.weight * rows
        if pool.decisions is None:
            return np.asarray(np.einsum("r,rt->t", weight, self._targets) / weight.sum())
        return np.array([np.bincount(pool.decisions, weight).argmax()], dtype=float)

    def _clause(self, box: Box, answer: Floats) -> Clause:
        return Clause(box, self._pool.binned.inside(box), answer, self._losses(answer))

    def _losses(self, answer: Floats) -> Floats:
        pool = self._pool
        if pool.decisions is None:
            return np.asarray(pool.weight * np.square(self._targets - answer).sum(axis=1))
        return np.asarray(pool.weight * (pool.decisions != int(answer[0])))

    def _loss(self, clauses: list[Clause]) -> float:
        """Disagreement plus the price of the rules; infinite if one rests on too few real rows."""
        search, total = self._search(np.empty(0)), 0.0
        for clause, rows in zip(clauses, regions(clauses), strict=True):
            support = clause.inside if self._only_flags else rows
            if clause is not clauses[-1] and np.count_nonzero(support[: len(self._pool.real)]) < SMALLEST_SHOWN:
                return np.inf
            total += total_within(clause.losses, rows) + search.cost(clause.box) + self._rule_price
        return total

    def _gains(self, earlier: list[Clause], later: list[Clause], losses: Floats) -> Floats:
        """What each row would gain from a rule with these losses, placed between the others."""
        otherwise = later[-1].losses.copy()
        for clause in reversed(later[:-1]):
            overwrite(otherwise, clause.losses, clause.inside)
        # The rows that an earlier rule takes gain nothing.
        for clause in earlier:
            overwrite(otherwise, losses, clause.inside)
        return otherwise - losses

    def _proposals(self, clauses: list[Clause]) -> Iterator[list[Clause]]:
        """Lists with one more rule, placed just before one whose rows are served worst."""
        rows = list(regions(clauses))
        worst = np.argsort([-total_within(clause.losses, own) for clause, own in zip(clauses, rows, strict=True)])
        for at in [len(clauses) - 1] if self._only_flags else worst[:_REGIONS_TRIED].tolist():
            earlier, later = clauses[:at], clauses[at:]
            for answer, start in self._openings(clauses[at], rows[at]):
                gains = self._gains(earlier, later, self._losses(answer))
                for _ in range(_ATTEMPTS):
                    search = self._search(gains)
                    boxes = [search.polished(start)] if len(start) <= self._max_conditions else []
                    boxes += [search.best()] if self._pool.decisions is not None or not boxes else []
                    new = self._clause(max(boxes, key=search.worth), answer)
                    if np.count_nonzero(new.inside[: len(self._pool.real)]) >= SMALLEST_SHOWN:
                        break
                    # This box lives on copies alone, so look elsewhere.
                    gains = np.where(new.inside, np.minimum(gains, 0), gains)
                yield self._answered([*earlier, new, *later])

    def _openings(self, clause: Clause, rows: Flags) -> list[tuple[Floats, Box]]:
        """Answers that would suit some of a rule's rows better, each with a box to start from."""
        pool = self._pool
        if pool.decisions is not None:
            wrong = np.bincount(pool.decisions, clause.losses * rows)
            return [(np.array([float(best)]), clause.box) for best in np.argsort(-wrong)[:2] if wrong[best] > 0]
        split = best_split(pool.binned, self._targets, pool.weight * rows, clause.box, len(pool.real))
        sides = split.sides(clause.box) if split else ()
        return [(self._answer(rows & pool.binned.inside(side)), side) for side in sides]

    def _answered(self, clauses: list[Clause]) -> list[Clause]:
        """Give each rule the answer that suits the rows which it now decides."""
        if self._only_flags:
            return clauses
        renewed = []
        for clause, rows in zip(clauses, regions(clauses), strict=True):
            answer = self._answer(rows) if rows.any() else clause.answer
            is_same = np.array_equal(answer, clause.answer)
            renewed.append(clause if is_same else replace(clause, answer=answer, losses=self._losses(answer)))
        return renewed

    def _refitted(self, clauses: list[Clause], *, afresh: bool) -> list[Clause]:
        """Improve or drop each rule in turn, given the others."""
        loss = self._loss(clauses)
        for at in reversed(range(len(clauses) - 1)):
            earlier, old, later = clauses[:at], clauses[at], clauses[at + 1 :]
            search = self._search(self._gains(earlier, later, old.losses))
            box = search.best() if afresh else search.polished(old.box)
            options = [[*earlier, *later]] if search.worth(old.box) < self._rule_price or loss == np.inf else []
            if box is not old.box:
                options.append([*earlier, replace(old, box=box, inside=self._pool.binned.inside(box)), *later])
            for option in options:
                if (new_loss := self._loss(option)) < loss:
                    clauses, loss = option, new_loss
        return self._answered(clauses)


def regions(clauses: list[Clause]) -> Iterator[Flags]:
    """The rows that each rule is the first to cover."""
    is_free = np.ones(len(clauses[0].inside), dtype=bool)
    for clause in clauses:
        yield (taken := clause.inside & is_free)
        is_free ^= taken
