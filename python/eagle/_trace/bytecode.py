"""Finds what a function's code names."""

import dis
import functools
from types import CodeType
from typing import NamedTuple

from .._place import Place


class Path(NamedTuple):
    """A name that the code loads, with the attributes that follow, as in config.planet.mass."""

    is_global: bool
    names: tuple[str, ...]
    place: Place


class Named(NamedTuple):
    paths: list[Path]
    imports: list[str]


def named_by(code: CodeType) -> Named:
    """It includes the functions that the code defines."""
    return _named_by(code, code.co_filename)


@functools.lru_cache(maxsize=1024)
def _named_by(code: CodeType, file: str) -> Named:
    paths: dict[tuple[bool, tuple[str, ...]], Place] = {}
    imports = []
    lines = {offset: line for start, end, line in code.co_lines() for offset in range(start, end, 2)}
    path: tuple[str, ...] = ()
    is_global, place = False, Place(file, code.co_firstlineno)
    for instruction in dis.get_instructions(code):
        operation, argument = instruction.opname, instruction.argval
        if operation in ("LOAD_ATTR", "LOAD_METHOD") and path:
            path += (argument,)
        elif operation != "EXTENDED_ARG":
            if path:
                paths.setdefault((is_global, path), place)
            is_global = operation in ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS")
            place = Place(file, lines.get(instruction.offset) or code.co_firstlineno)
            path = ()
            if is_global or "LOAD_FAST" in operation or (operation.startswith("LOAD") and operation.endswith("DEREF")):
                *others, last = argument if isinstance(argument, tuple) else [argument]
                paths.update({(False, (name,)): place for name in others})
                path = (last,)
            elif operation == "IMPORT_NAME":
                imports.append(argument)
    named = Named([Path(*key, place) for key, place in paths.items()], imports)
    for inner in (named_by(constant) for constant in code.co_consts if isinstance(constant, CodeType)):
        named.paths.extend(inner.paths)
        named.imports.extend(inner.imports)
    return named
