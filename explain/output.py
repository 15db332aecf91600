"""Write files whole or not at all."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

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


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` once the block ends well, and is removed otherwise."""
    target = Path(path).expanduser().resolve()
    scratch = target.with_name(f".explain-{secrets.token_hex(6)}.part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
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
