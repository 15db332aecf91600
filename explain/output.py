"""Write files whole or not at all."""

import os
import secrets
import shutil
import signal
import stat
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import FrameType

from explain.errors import InputError

PathLike = str | os.PathLike[str]


def output_format(path: PathLike, formats: Iterable[str]) -> str:
    """The format that a file's ending asks for, such as "pdf"."""
    known = list(formats)
    ending = Path(path).suffix.lower().removeprefix(".")
    if ending not in known:
        endings = ", ".join(f".{name}" for name in known)
        raise InputError(f"Cannot tell what to write to {path}. End the name with one of {endings}.")
    return ending


def check_destination(path: PathLike, inputs: Iterable[PathLike]) -> None:
    """Refuse, before any long work, a place that cannot be written or that would change an input."""
    target = Path(os.path.realpath(Path(path).expanduser()))
    for given in inputs:
        source = Path(os.path.realpath(Path(given).expanduser()))
        if source.exists() and target.exists() and target.samefile(source):
            raise InputError(f"Writing {path} would replace the input {given}. Choose another name.")
        if source.is_dir() and (source in target.parents or target in map(Path.resolve, source.rglob("*"))):
            raise InputError(f"Writing {path} would change the input folder {given}. Choose another place.")
    if target.exists() and not target.is_file():
        raise InputError(f"Cannot write {path}: it is a folder or a device. Give the name of a file.")
    folder = next(parent for parent in target.parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK | os.X_OK):
        raise InputError(f"Cannot write {path}: {folder} is not a folder open to writing. Choose another place.")


@contextmanager
def _unwinding_on_termination() -> Iterator[None]:
    """Let SIGTERM and SIGHUP run the clean-up that Ctrl-C runs, unless the program handles them itself."""

    def stop(number: int, _: FrameType | None) -> None:
        raise SystemExit(128 + number)

    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    is_main = threading.current_thread() is threading.main_thread()
    taken = [number for number in numbers if is_main and signal.getsignal(number) == signal.SIG_DFL]
    for number in taken:
        signal.signal(number, stop)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)


def _copy_permissions(target: Path, scratch: Path) -> None:
    """Give the scratch file the target's owner, group, mode and access list, as far as this user may."""
    old = target.stat()
    for owner, group in [(-1, old.st_gid), (old.st_uid, -1)] if hasattr(os, "chown") else []:
        with suppress(OSError):
            os.chown(scratch, owner, group)
    # Some shared drives refuse every change of mode.
    with suppress(PermissionError):
        if scratch.stat().st_gid == old.st_gid:
            shutil.copystat(target, scratch)
            os.utime(scratch)
        else:
            # What was granted to one group must not pass to another.
            scratch.chmod(stat.S_IMODE(old.st_mode) & ~stat.S_IRWXG)


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """Yield an empty scratch file that replaces `path` once the block ends well, and is removed otherwise.

    A file that is replaced keeps its permissions. Until then, only this user can open the new content.
    """
    target = Path(path).expanduser().resolve()
    scratch = target.with_name(f".explain-{secrets.token_hex(6)}.part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with _unwinding_on_termination():
            try:
                scratch.touch(0o600 if target.exists() else 0o666, exist_ok=False)
                yield scratch
                if target.exists():
                    _copy_permissions(target, scratch)
                scratch.replace(target)
            finally:
                scratch.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror or error}. Free some space or choose another place."
        ) from error


def write_atomically(path: PathLike, content: str | bytes) -> Path:
    """Write text, as UTF-8, or bytes."""
    with atomic_path(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)
    return Path(path)
