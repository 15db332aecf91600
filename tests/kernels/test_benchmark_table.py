"""The benchmark's verdicts, on made-up timings."""

import numpy as np

from benchmarks.table import Row
from benchmarks.timing import Timing

ANSWER = np.arange(6.0).reshape(2, 3)


def row(**peers):
    return Row("depth-3", Timing(1.0, 100, ANSWER), peers, goal=20)


def test_the_ratio_is_against_the_fastest_peer_and_marked_when_short():
    found = row(slow=Timing(90.0, 50, ANSWER), fast=Timing(12.0, 70, ANSWER), broken=None)
    assert found.agrees
    assert found.cells(["broken"])[2:6] == ["fails", "12.0", "20 **short**", "100 / 70"]


def test_no_goal_holds_against_a_peer_that_needs_under_a_second():
    assert row(quick=Timing(0.9, 50, ANSWER)).cells([])[2:4] == ["0.90", ""]


def test_a_stopped_peer_gives_a_lower_bound():
    assert row(stopped=Timing(25.0, was_stopped=True)).cells(["stopped"])[2:4] == ["> 25.0 s", "> 25"]


def test_an_answer_that_matches_no_peer_is_a_failure():
    assert not row(other=Timing(30.0, 50, ANSWER + 0.01), undefined=Timing(1.0, 50, ANSWER * np.nan)).agrees
