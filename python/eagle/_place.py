"""Finds the line of the user's program that an error is about."""

import linecache
import sys
from types import FrameType
from typing import NamedTuple

UNTRACEABLE = ("scipy", "numba", "pandas", "torch", "jax", "cupy")


class Place(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"

    @property
    def text(self) -> str:
        return linecache.getline(self.file, self.line).strip()


def is_library(module: str) -> bool:
    return module.partition(".")[0] in ("numpy", "eagle", "contextlib", "functools", *UNTRACEABLE)


def here() -> Place:
    """The innermost line of the user's that is running."""
    frame: FrameType = sys._getframe()
    while frame.f_back and is_library(frame.f_globals.get("__name__", "")):
        frame = frame.f_back
    return Place(frame.f_code.co_filename, frame.f_lineno)
