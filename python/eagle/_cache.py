"""Keeps compiled code on disk, under a hash of all that it was made from, and drops what has long been unused.

The hash covers the source, EAGLE's headers, the compiler and the instruction set. Only files named `eagle-` and a hash
are counted and dropped, so the folder may hold others.
"""

import contextlib
import fcntl
import functools
import hashlib
import os
import re
import time
import uuid
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

from . import _core
from ._errors import Error

HEADERS = Path(_core.__file__).parent / "include"
_DIGEST_BYTES = hashlib.sha256().digest_size
_DEFAULT_MEGABYTES = 256  # some thousands of kernels
_BLOCK_BYTES = 4096  # the least that a file takes on disk
_LONGEST_WAIT = 120  # seconds, for another's compiler
# An entry, its lock, its draft or its precompiled header.
_OWN_FILE = re.compile(r"eagle-[0-9a-f]{64}(\.lock|\.[0-9a-f]{32}|\.h\.gch)?")


def folder() -> Path:
    if chosen := os.environ.get("EAGLE_CACHE_DIR"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "eagle")


def entry_of(ingredients: tuple[object, ...]) -> Path:
    key = hashlib.sha256(repr((_core.version, _headers_digest(), ingredients)).encode()).hexdigest()
    return folder() / f"eagle-{key}"  # a bare hash could be the name of another program's file


def cached(ingredients: tuple[object, ...], make: Callable[[], bytes]) -> bytes:
    """What `make()` returns, which must depend on EAGLE's headers and `ingredients` alone."""
    entry = entry_of(ingredients)
    if (code := read(entry)) is not None:
        return code
    limit = most_bytes()
    with locked(entry):
        if (code := read(entry)) is None:
            code = make()
            try:
                write(entry, code)
            except OSError as error:
                warnings.warn(
                    f"eagle cannot keep compiled code ({error}); set EAGLE_CACHE_DIR to a writable folder", stacklevel=1
                )
    _trim(entry.parent, limit)
    return code


def most_bytes() -> int:
    chosen = os.environ.get("EAGLE_CACHE_MB") or str(_DEFAULT_MEGABYTES)
    if not chosen.isdecimal():
        raise Error(f"EAGLE_CACHE_MB is {chosen!r}; set it to a whole number of megabytes")
    return int(chosen) * 1_000_000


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


def read(entry: Path) -> bytes | None:
    """None if the entry is missing or damaged."""
    try:
        stored = entry.read_bytes()
    except OSError:
        return None
    with contextlib.suppress(OSError):
        os.utime(entry)  # few file systems keep the time of a read
    code = stored[_DIGEST_BYTES:]
    return code if stored[:_DIGEST_BYTES] == _checksum(entry, code) else None


@contextlib.contextmanager
def draft_of(entry: Path, destination: Path) -> Iterator[Path]:
    """A path to write to. The file then takes the destination's place, whole or not at all."""
    draft = entry.with_suffix(f".{uuid.uuid4().hex}")
    try:
        yield draft
        with contextlib.suppress(FileNotFoundError):  # another process has already dropped it
            draft.replace(destination)
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def write(entry: Path, code: bytes) -> None:
    with draft_of(entry, entry) as draft:
        draft.write_bytes(_checksum(entry, code) + code)


def _trim(cache: Path, room: int) -> None:
    """Drops the least recently used files. It needs no lock: whoever misses an entry compiles it again."""
    files = []
    with contextlib.suppress(OSError):
        for name in filter(_OWN_FILE.fullmatch, os.listdir(cache)):
            with contextlib.suppress(OSError):
                status = os.stat(cache / name)
                files.append((status.st_mtime_ns, name, max(status.st_size, _BLOCK_BYTES)))
    for _, name, size in sorted(files, reverse=True):
        room -= size
        if room < 0:
            with contextlib.suppress(OSError):
                os.unlink(cache / name)


@contextlib.contextmanager
def locked(entry: Path) -> Iterator[None]:
    """Lets one thread of one process compile while the others wait.

    Where locks fail or are never released, as on some network file systems, each compiles for itself. The lock is a
    file apart, since over SMB a locked file cannot be read or written through another descriptor.
    """
    path = entry.with_suffix(".lock")

    def remove() -> None:
        with contextlib.suppress(OSError):
            path.unlink()

    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):
            entry.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock = stack.enter_context(path.open("ab"))  # NFS locks only what is open for writing
            deadline = time.monotonic() + _LONGEST_WAIT
            stack.callback(remove)
            while time.monotonic() < deadline:
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    time.sleep(0.02)
                else:
                    stack.callback(fcntl.flock, lock, fcntl.LOCK_UN)  # closing it is not enough after a fork
                    break
        yield
