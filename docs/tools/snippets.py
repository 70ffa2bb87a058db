"""Checks the code blocks and the links of README.md, CHANGELOG.md and docs/.

The line above each code block says where its text comes from:

    <!-- from: PATH -->           a whole file, by its path in the repository
    <!-- from: PATH#REGION -->    the lines between `// begin: REGION` and `// end: REGION`, or the same after `#`
    <!-- not run: REASON -->      nowhere, for this reason

Regions may nest. One that opens several times is quoted piece by piece, with a blank line between them.
"""

import argparse
import re
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path

BLOCK = re.compile(
    r"^(?:<!-- (?:from: (?P<source>\S+)|not run: (?P<reason>\S.*)) -->\n)?"
    r"[ >]*(?P<fence>`{3,}|~{3,})[^`\n]*\n(?P<text>(?:.*\n)*?)[ >]*(?P=fence)$",
    re.MULTILINE,
)
STRAY = re.compile(r"^<!-- (from|not run)\b|^[ >]*(```|~~~)|(?<=\n\n)(    |\t)|<pre\b", re.MULTILINE)
EDGE = re.compile(r"\s*(?://|#) (begin|end): (\S+)\s*")
LINK = re.compile(r"(?:\]\(|^\[[^\]]+\]: +)([^)\s]+)", re.MULTILINE)


def quote(root: Path, source: str) -> str:
    """The text that a marker names. Raises LookupError if there is none."""
    path, _, region = source.partition("#")
    if not (root / path).is_file():
        raise LookupError(f"there is no file {path}")
    inside = not region
    pieces = [""] if inside else []
    for line in (root / path).read_text(encoding="utf-8").splitlines(keepends=True):
        edge = EDGE.fullmatch(line)
        if edge and edge[2] == region:
            if inside == (edge[1] == "begin"):
                raise LookupError(f"{path} has `{edge[1]}: {region}` out of turn")
            inside = not inside
            if inside:
                pieces.append("")
        elif inside and not edge:
            pieces[-1] += line
    if region and inside:
        raise LookupError(f"{path} never ends the region {region}")
    if not "".join(pieces).strip():
        raise LookupError(f"there is no text at {source}")
    return "\n".join(textwrap.dedent(piece).strip("\n") + "\n" for piece in pieces)


def prose(text: str) -> str:
    """A page with its code blocks blanked out, and every other character in its place."""
    return BLOCK.sub(lambda block: re.sub(r".", "-", block[0]), text)


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"(?m)^#+ (.*)", prose(page.read_text(encoding="utf-8")))
    return {re.sub(r"[^\w\- ]", "", heading.strip().lower()).replace(" ", "-") for heading in headings}


def rewritten(root: Path, text: str) -> str:
    """A page with each block's text taken anew from its source, where that exists."""
    for block in reversed(list(BLOCK.finditer(text))):
        try:
            if block["source"]:
                text = text[: block.start("text")] + quote(root, block["source"]) + text[block.end("text") :]
        except LookupError:
            pass  # block_faults reports it
    return text


def block_faults(root: Path, text: str) -> Iterator[tuple[int, str]]:
    for block in BLOCK.finditer(text):
        try:
            if block["source"] and block["text"] != quote(root, block["source"]):
                yield block.start(), f"this block differs from {block['source']}; --write copies it again"
        except LookupError as error:
            yield block.start(), str(error)
        if not block["source"] and not block["reason"]:
            yield block.start(), "this block needs <!-- from: PATH#REGION --> or <!-- not run: REASON --> above it"
    for stray in STRAY.finditer(prose(text)):
        yield stray.start(), "code belongs between fences, directly under its marker"


def link_faults(page: Path, text: str) -> Iterator[tuple[int, str]]:
    without_code = re.sub(r"`[^`\n]*`", lambda span: "-" * len(span[0]), prose(text))
    for link in LINK.finditer(without_code):
        if re.match(r"[a-z]+:", link[1]):
            continue
        path, _, anchor = link[1].partition("#")
        target = page.parent / path if path else page
        if not target.is_file():
            yield link.start(), f"the link {link[1]} leads to no file"
        elif anchor and anchor not in anchors(target):
            yield link.start(), f"the link {link[1]} leads to no heading"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--write", action="store_true", help="first copy each block from its source")
    parser.add_argument("--root", type=Path, default=Path(__file__).resolve().parents[2], help="the repository")
    options = parser.parse_args()
    root: Path = options.root

    faults = []
    for page in [*sorted(root.glob("*.md")), *sorted(root.glob("docs/**/*.md"))]:
        text = page.read_text(encoding="utf-8")
        if options.write and (fresh := rewritten(root, text)) != text:
            page.write_text(text := fresh, encoding="utf-8")
        for offset, message in sorted([*block_faults(root, text), *link_faults(page, text)]):
            line = text.count("\n", 0, offset) + 1
            faults.append(f"{page.relative_to(root)}:{line}: {message}")
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
