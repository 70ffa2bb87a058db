"""MkDocs hooks for what lies outside docs/: README.md, CHANGELOG.md, and a page for each linked source file."""

import os
import re
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File, InclusionLevel

ROOT = Path(__file__).resolve().parents[2]
DOCS = ROOT / "docs"
PAGES = {ROOT / "README.md": "index.md", ROOT / "CHANGELOG.md": "changelog.md"}
LINK = re.compile(r"(?<=\]\()[\w./-]+(?=[)#])")
CODE = re.compile(r"`[^`\n]+`")
QUOTED = re.compile(r"<!-- from: ([^\s#]+)\S* -->\n(```\w+)")


def targets(page: Path) -> set[Path]:
    paths = {(page.parent / link).resolve() for link in LINK.findall(page.read_text(encoding="utf-8"))}
    return {path for path in paths if path.is_file()}


def place_of(path: Path) -> Path:
    """Where a file of the repository would lie if the whole site were in docs/."""
    if path in PAGES:
        return DOCS / PAGES[path]
    return path if path.is_relative_to(DOCS) else DOCS / "source" / f"{path.relative_to(ROOT)}.md"


def on_files(files: Any, config: Any) -> None:
    for path, uri in PAGES.items():
        files.append(File.generated(config, uri, abs_src_path=str(path)))
    for path in {path for page in [*PAGES, *DOCS.rglob("*.md")] for path in targets(page)}:
        if path not in PAGES and not path.is_relative_to(DOCS):
            language = {".cu": "cuda", ".h": "cpp", ".txt": "text"}.get(path.suffix, path.suffix[1:])
            content = f"# {path.relative_to(ROOT)}\n\n````{language}\n{path.read_text(encoding='utf-8')}````\n"
            uri = str(place_of(path).relative_to(DOCS))
            files.append(File.generated(config, uri, content=content, inclusion=InclusionLevel.NOT_IN_NAV))


def on_page_markdown(markdown: str, page: Any, **_: Any) -> str:
    if page.file.abs_src_path is None:
        return markdown
    path = Path(page.file.abs_src_path).resolve()

    def moved(link: re.Match[str]) -> str:
        target = (path.parent / link[0]).resolve()
        return os.path.relpath(place_of(target), place_of(path).parent) if target.is_file() else link[0]

    # Plain Markdown needs a bar in a table's code escaped, and MkDocs would print the backslash.
    markdown = CODE.sub(lambda span: span[0].replace("\\|", "|"), markdown)
    return QUOTED.sub(r'\2 title="\1"', LINK.sub(moved, markdown))
