"""Keeps compiled code on disk, under a hash of all that it was made from."""

import contextlib
import fcntl
import functools
import hashlib
import os
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

from . import _core

HEADERS = Path(_core.__file__).parent / "include"
_DIGEST_BYTES = hashlib.sha256().digest_size


def folder() -> Path:
    if chosen := os.environ.get("EAGLE_CACHE_DIR"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "eagle")


def cached(ingredients: tuple[object, ...], make: Callable[[], bytes]) -> bytes:
    """What `make()` returns, which must depend on EAGLE's headers and `ingredients` alone."""
    key = hashlib.sha256(repr((_core.version, _headers_digest(), ingredients)).encode()).hexdigest()
    entry = folder() / key
    if (code := _read(entry)) is not None:
        return code
    with _locked(entry):
        if (code := _read(entry)) is None:
            code = make()
            _write(entry, code)
    return code


@functools.cache
def _headers_digest() -> str:
    digest = hashlib.sha256()
    for parent, _, names in sorted(os.walk(HEADERS)):
        for name in sorted(names):
            with open(os.path.join(parent, name), "rb", buffering=0) as header:
                digest.update(name.encode() + header.read())
    return digest.hexdigest()


def _checksum(entry: Path, code: bytes) -> bytes:
    return hashlib.sha256(entry.name.encode() + code).digest()


def _read(entry: Path) -> bytes | None:
    """None if the entry is missing, damaged or half written."""
    try:
        stored = entry.read_bytes()
    except OSError:
        return None
    code = stored[_DIGEST_BYTES:]
    return code if stored[:_DIGEST_BYTES] == _checksum(entry, code) else None


def _write(entry: Path, code: bytes) -> None:
    try:
        entry.write_bytes(_checksum(entry, code) + code)
    except OSError as error:
        warnings.warn(
            f"eagle cannot keep compiled code ({error}); set EAGLE_CACHE_DIR to a writable folder", stacklevel=1
        )


@contextlib.contextmanager
def _locked(entry: Path) -> Iterator[None]:
    """Lets one thread of one process compile while the others wait. Where locks fail, each compiles for itself."""
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):
            entry.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock = stack.enter_context(entry.open("ab"))
            fcntl.flock(lock, fcntl.LOCK_EX)
            stack.callback(fcntl.flock, lock, fcntl.LOCK_UN)  # closing it is not enough after a fork
        yield
