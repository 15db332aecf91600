"""A file that is written over keeps its permissions."""

import os
import stat

import pytest

from explain.output import atomic_path, write_atomically

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture
def target(tmp_path):
    path = tmp_path / "report.html"
    path.write_text("old")
    os.utime(path, (0, 0))
    return path


@pytest.mark.parametrize("kept", [0o600, 0o640, 0o400, 0o666], ids=oct)
def test_the_mode_is_kept_and_nobody_else_can_open_the_scratch_file(target, kept):
    target.chmod(kept)
    with atomic_path(target) as scratch:
        assert mode(scratch) & 0o077 == 0
        scratch.write_text("new")
        assert mode(scratch) & 0o077 == 0
    assert (mode(target), target.read_text()) == (kept, "new")
    assert target.stat().st_mtime > 0


def test_a_new_file_gets_the_mode_of_any_other(target):
    assert mode(write_atomically(target.with_name("new.html"), "new")) == mode(target)


def test_a_link_stays_and_its_file_keeps_its_mode(target):
    target.chmod(0o600)
    link = target.with_name("latest.html")
    link.symlink_to(target)
    write_atomically(link, "new")
    assert (link.is_symlink(), mode(target), target.read_text()) == (True, 0o600, "new")


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="only root can give a file away")
@pytest.mark.parametrize(("may_give", "expected"), [(True, (1234, 5678, 0o640)), (False, (0, 0, 0o600))])
def test_the_group_is_kept_or_else_loses_its_rights(target, monkeypatch, may_give, expected):
    def refuse(*_):
        raise PermissionError

    os.chown(target, 1234, 5678)
    target.chmod(0o640)
    if not may_give:
        monkeypatch.setattr(os, "chown", refuse)
    write_atomically(target, "new")
    assert (target.stat().st_uid, target.stat().st_gid, mode(target)) == expected
