"""Fails if a public name has no sentence in the API reference. It reads the package, and the XML of Doxygen."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import griffe

ROOT = Path(__file__).resolve().parents[2]
METHOD = "The members are for the solver"  # so says a struct whose members are not public

Names = Iterator[tuple[str, bool]]  # each, and whether it has a sentence


def python_names(owner: Any, path: str) -> Names:
    for name, member in owner.all_members.items():
        if member.is_public and not name.startswith("_"):
            yield f"{path}.{name}", member.docstring is not None
            if member.is_class:
                yield from python_names(member, f"{path}.{name}")


def description(element: ElementTree.Element) -> str:
    parts = (part for part in element if part.tag.endswith("description"))
    return " ".join(word for part in parts for word in "".join(part.itertext()).split())


def cpp_names(folder: Path) -> Names:
    """Operators need no sentence."""
    for compound in (each for file in folder.glob("*.xml") for each in ElementTree.parse(file).iter("compounddef")):
        if compound.get("kind") in ("file", "dir") or compound.get("prot") == "private":
            continue
        yield (owner := compound.findtext("compoundname", "")), bool(description(compound))
        for member in () if METHOD in description(compound) else compound.iter("memberdef"):
            name = member.findtext("name", "")
            if (
                member.get("prot") == "public"
                and member.get("kind") != "friend"
                and not name.startswith(("operator", "~"))
            ):
                yield f"{owner}::{name}", bool(description(member))


def main() -> None:
    package = griffe.load("eagle", search_paths=[ROOT / "python"])
    names = [*python_names(package, "eagle"), *cpp_names(ROOT / "build-docs/xml")]
    if bare := {name for name, _ in names} - {name for name, is_described in names if is_described}:  # in any overload
        sys.exit("These public names have no description:\n" + "\n".join(sorted(bare)))


if __name__ == "__main__":
    main()
