import gc
import subprocess
import sys

import pytest

from explain.collector import collector_paused


@pytest.mark.parametrize("is_on", [True, False])
def test_a_pause_leaves_the_collector_as_it_found_it(is_on):
    (gc.enable if is_on else gc.disable)()
    try:
        with pytest.raises(ZeroDivisionError), collector_paused():
            assert not gc.isenabled()
            raise ZeroDivisionError
        assert gc.isenabled() == is_on
    finally:
        gc.enable()


@pytest.mark.parametrize(("freeze", "ending"), [("", "thawed"), ("gc.freeze()", "frozen")])
def test_importing_leaves_garbage_collectable_and_a_programs_own_freeze_alone(freeze, ending):
    script = f"""
import gc, weakref, explain
class Knot: ...
knot = Knot(); knot.itself = knot; watch = weakref.ref(knot)
{freeze}
explain.Costs
del knot
gc.collect()
print("frozen" if watch() else "thawed")
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ending
