"""What holds for every kernel, however it is called."""

import gc
import multiprocessing
import os
import shutil
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numba.core import event
from numpy.testing import assert_array_equal

from explain import kernels
from explain.kernels.routing import routes_of
from tests.kernels.random_trees import random_rows, random_trees

OTHERS = random_rows(9, 40)
PICKS = np.arange(6)[None]
CALLS = {
    "predict": kernels.predict,
    "leaves": kernels.leaves,
    "path_shap": kernels.path_shap,
    "pair_shap": kernels.pair_shap,
    "pair_strength": kernels.pair_strength,
    "background_shap": lambda trees, rows, **options: kernels.background_shap(trees, rows, OTHERS, **options),
    "what_if": lambda trees, rows, **options: kernels.WhatIf(trees, OTHERS, [2, 0])(rows, PICKS, **options),
}
every_kernel = pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)


def forest():
    return random_trees(0, depths=(5, 2) * 10, width=2, n_outputs=2)


def all_answers(trees):
    return np.concatenate([call(trees, random_rows(0, 300), n_jobs=2).ravel() for call in CALLS.values()])


@every_kernel
@pytest.mark.parametrize("n_rows", [1, 5, 1500])
def test_threads_change_no_digit(call, n_rows):
    trees, rows = forest(), random_rows(0, n_rows)
    for n_jobs in 2, 3:
        assert_array_equal(call(trees, rows, n_jobs=n_jobs), call(trees, rows))


def test_no_rows_give_empty_answers():
    shapes = [call(forest(), np.empty((0, 9))).shape for call in CALLS.values()]
    assert shapes == [(0, 2), (0, 20), (0, 7, 2), (0, 7, 7, 2), (2, 7, 7, 2), (0, 7, 2), (2, 0, 6, 2)]


@every_kernel
def test_no_layout_changes_the_answer_or_compiles_again(call):
    rows = random_rows(0, 70)
    expected = call(forest(), rows)
    read_only = np.broadcast_to(rows, rows.shape)
    trees = forest()
    trees = trees._replace(value=np.asfortranarray(trees.value), left=trees.left.astype(np.int64))
    with event.install_recorder("numba:compiler_lock") as recorder:
        for layout in np.asfortranarray(rows), read_only, np.repeat(rows, 2, axis=0)[::2]:
            assert_array_equal(call(trees, layout), expected)
    assert not recorder.buffer


@every_kernel
def test_rows_of_the_wrong_width_are_refused(call):
    with pytest.raises(ValueError, match="9 inputs"):
        call(forest(), np.zeros((3, 8)))


def test_python_threads_may_share_trees():
    trees = forest()
    with ThreadPoolExecutor(4) as pool:
        for answers in pool.map(all_answers, [trees] * 8):
            assert_array_equal(answers, all_answers(forest()))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_forked_workers_work_after_their_parent_used_threads():
    expected = all_answers(forest())
    with multiprocessing.get_context("fork").Pool(2) as pool:
        for answers in pool.map_async(all_answers, [forest()] * 2).get(timeout=60):
            assert_array_equal(answers, expected)


def test_what_is_kept_about_trees_cannot_go_stale_or_outlive_them():
    trees, rows = forest(), random_rows(0, 10)
    values = kernels.path_shap(trees, rows)
    with pytest.raises(ValueError, match="read-only"):
        trees.threshold[0] = 0
    assert_array_equal(kernels.path_shap(trees._replace(value=2 * trees.value), rows), 2 * values)
    nodes = weakref.ref(routes_of(trees).nodes)
    del trees
    gc.collect()
    assert nodes() is None


@pytest.fixture
def copy_of_kernels(tmp_path):
    """The kernels alone, with no cache."""
    package = Path(kernels.__file__).parents[1]
    shutil.copytree(package / "kernels", tmp_path / "explain/kernels", ignore=shutil.ignore_patterns("__pycache__"))
    for name in "arrays.py", "locks.py":
        shutil.copy(package / name, tmp_path / "explain")
    (tmp_path / "explain/__init__.py").touch()
    shutil.copy(Path(__file__).with_name("random_trees.py"), tmp_path)
    shutil.copy(Path(__file__).parents[1] / "truth.py", tmp_path)
    return tmp_path


def notices(folder, function, before="", **environment):
    """Check a kernel against the truth in a new process, and return what that printed on standard error."""
    rows = "" if function == "expected_output" else ", numpy.tile(r.random_rows(0, 40), (15, 1))"
    script = (
        f"{before}import numpy, truth, random_trees as r; from explain import kernels as k;"
        f"given = [r.random_trees(0){rows}]; assert numpy.allclose(k.{function}(*given), truth.{function}(*given))"
    )
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=folder, env=inherited | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stderr.splitlines()


def test_compiling_is_announced_once_and_repeated_only_when_a_source_changes(copy_of_kernels):
    (notice,) = notices(copy_of_kernels, "expected_output")
    assert "compiling" in notice
    assert notices(copy_of_kernels, "expected_output") == []
    with (copy_of_kernels / "explain/kernels/lanes.py").open("a") as helper:
        helper.write("# edited\n")
    assert notices(copy_of_kernels, "expected_output") == [notice]


DAMAGE = {
    "emptied": lambda content: b"",
    "cut short": lambda content: content[: len(content) // 2],
    "zeros in the middle": lambda content: content[:300] + bytes(len(content[300:900])) + content[900:],
}


def test_a_damaged_cache_is_compiled_again_and_then_used(copy_of_kernels):
    (notice,) = notices(copy_of_kernels, "expected_output")
    for pattern, damage in zip(["*.nbi", "*.sha256", "*.nbc"], DAMAGE.values(), strict=True):
        for path in copy_of_kernels.rglob(pattern):
            path.write_bytes(damage(path.read_bytes()))
        assert notices(copy_of_kernels, "expected_output") == [notice]
    assert notices(copy_of_kernels, "expected_output") == []


def test_a_cache_that_cannot_be_read_or_replaced_is_passed_over(copy_of_kernels):
    (notice,) = notices(copy_of_kernels, "expected_output")
    for path in list(copy_of_kernels.rglob("*.nbi")):
        path.unlink()
        path.mkdir()
    assert notices(copy_of_kernels, "expected_output") == [notice]


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on the size of files")
def test_a_full_disk_only_leaves_the_kernels_uncached(copy_of_kernels):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000));"
    assert len(notices(copy_of_kernels, "expected_output", before=limit, PYTHONDONTWRITEBYTECODE="1")) == 1
    assert not list(copy_of_kernels.rglob("*.nbc"))


def test_a_plain_processor_with_nowhere_to_cache_gets_the_same_values(copy_of_kernels):
    blocked = copy_of_kernels / "explain/kernels/__pycache__"
    blocked.touch()
    environment = {"HOME": str(blocked), "XDG_CACHE_HOME": str(blocked), "NUMBA_CPU_NAME": "generic"}
    assert len(notices(copy_of_kernels, "path_shap", **environment)) == 1
    assert not list(copy_of_kernels.rglob("*.nbi"))
