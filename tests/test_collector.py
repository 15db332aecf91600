import gc
import subprocess
import sys

import pytest

from explain.collector import collector_paused

# Handlers run last to first, so this one sees what ours did.
OPENING = """
import atexit, gc
gc.collect()
before = gc.get_freeze_count()
atexit.register(lambda: print("skipped" if gc.get_freeze_count() > before + 1000 else "collected"))
import explain

def keeps_these_variables_in_a_cycle(): ...
class Knot:
    def __init__(self, held=None):
        self.itself, self.held = self, held
"""
LEFT_UNFINISHED = {
    "file": "file = open('out.txt', 'w'); file.write('kept')",
    "file in a cycle": "knot = Knot(open('out.txt', 'wb')); knot.held.write(b'kept')",
    "finaliser": """
class Writer(Knot):
    def __del__(self, open=open):
        with open('out.txt', 'w') as file:
            file.write('kept')
writer = Writer()
""",
    "generator": """
def steps(open=open):
    try:
        yield
    finally:
        with open('out.txt', 'w') as file:
            file.write('kept')
knot = Knot(steps()); next(knot.held)
""",
}


def run(script, folder):
    done = subprocess.run([sys.executable, "-c", OPENING + script], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Traceback" not in done.stderr
    return done.stdout.split()


@pytest.mark.parametrize("case", LEFT_UNFINISHED)
def test_what_a_script_leaves_unfinished_is_still_written(tmp_path, case):
    assert run(LEFT_UNFINISHED[case], tmp_path) == ["collected"]
    assert (tmp_path / "out.txt").read_text() == "kept"


def test_a_scripts_variables_are_released_when_the_last_rounds_are_skipped(tmp_path):
    script = "import os, weakref\nheld = set()\nKnot(weakref.ref(held, lambda _, w=os.write: w(1, b'released')))"
    assert run(script, tmp_path) == ["skipped", "released"]


def test_a_script_that_writes_a_report_skips_the_last_rounds_and_leaves_no_scratch_files(tmp_path, monkeypatch):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    script = """
from sklearn.datasets import load_iris
from sklearn.tree import DecisionTreeClassifier
X, y = load_iris(return_X_y=True)
explain.Explainer(DecisionTreeClassifier().fit(X, y), X, y).report(sections=["summary"]).save("report.pdf")
"""
    assert run(script, tmp_path) == ["skipped"]
    assert not list(scratch.iterdir())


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
def test_importing_leaves_garbage_collectable_and_a_programs_own_freeze_alone(tmp_path, freeze, ending):
    script = f"""
import weakref
knot = Knot(); watch = weakref.ref(knot)
{freeze}
explain.Costs
del knot
gc.collect()
print("frozen" if watch() else "thawed")
"""
    assert run(script, tmp_path)[0] == ending
