#!/usr/bin/env python3
"""Lays out the rows that the benchmark programs report (see Report.h) as Markdown tables, and as a plot."""

import argparse
import json
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

Row = dict[str, Any]

UNITS = {
    "seconds": [(1, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")],
    "bytes": [(1e9, "GB"), (1e6, "MB"), (1e3, "kB"), (1, "B")],
}
PLOTTED = ["ensemble gpu", "ensemble avx512"]
MARKED = re.compile(r"(<!-- table: (.+?) -->\n).*?(<!-- end -->)", re.DOTALL)


@dataclass
class Table:
    """Its rows are told apart by their text and their counts."""

    machine: str
    rows: dict[tuple[str | int, ...], Row] = field(default_factory=dict)


def read(paths: Iterable[Path]) -> dict[str, Table]:
    """Names each table with its device, as in "ensemble gpu". A row that was measured again replaces the earlier."""
    tables: dict[str, Table] = {}
    for path in paths:
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
            try:
                entry = json.loads(line)
                name, row = f"{entry['table']} {entry['device']}", dict(entry["row"])
                machine = f"{entry['hardware']}; {entry['device']}; {entry['compiler']}".replace("; gpu", "")
            except (ValueError, KeyError, TypeError):
                raise ValueError(f"line {number} of {path} is not a row of a benchmark: {line[:80]}") from None
            table = tables.setdefault(name, Table(machine))
            if table.machine != machine:
                raise ValueError(f'the table "{name}" has rows from two machines: "{table.machine}" and "{machine}"')
            table.rows[tuple(value for value in row.values() if isinstance(value, str | int))] = row
    return tables


def figure(number: float) -> str:
    """Three digits, or two with an exponent."""
    if number == 0:
        return "0"
    if abs(number) < 0.01:
        return f"{number:.1e}".replace("e-0", "e-")
    return f"{number:,.0f}" if abs(number) >= 99.95 else f"{number:#.3g}"


def cell(value: Any) -> str:
    match value:
        case None | {"seconds": None} | {"bytes": None}:
            return ""
        case int():
            return f"1e{len(str(value)) - 1}" if re.fullmatch("10{3,}", str(value)) else f"{value:,}"
        case float():
            return figure(value)
        case dict():
            [(kind, amount)] = value.items()
            scale, unit = next((each for each in UNITS[kind] if amount >= 2 * each[0]), UNITS[kind][-1])
            return f"{figure(amount / scale)} {unit}"
    return str(value)


def markdown(table: Table) -> str:
    rows = list(table.rows.values())
    headings = list(dict.fromkeys(heading for row in rows for heading in row if cell(row[heading])))
    body = [[cell(row.get(heading)) for heading in headings] for row in rows]
    for above, below in reversed(list(pairwise(body))):
        if below[0] == above[0]:
            below[0] = ""
    rule = "|".join("---" if isinstance(rows[0].get(heading), str) else "--:" for heading in headings)
    head, *lines = (f"| {' | '.join(cells)} |" for cells in [headings, *body])
    return "\n".join([head, f"|{rule}|", *lines, "", f"*{table.machine}*", ""])


def plot(tables: list[Table], path: Path) -> None:
    """A row of panels for each machine, and a column for each workload that all have, at several sizes."""
    from matplotlib.figure import Figure

    names = [row["Workload"] for row in tables[0].rows.values()]
    everywhere = set(names).intersection(*({row["Workload"] for row in table.rows.values()} for table in tables))
    workloads = [name for name in dict.fromkeys(names) if names.count(name) > 1 and name in everywhere]
    if not workloads:
        raise ValueError("no workload was timed at several sizes, so there is nothing to plot")
    styles = {"Baseline": ("s-", "#d55e00"), "EAGLE": ("o-", "#0072b2"), "Floor": ("--", "#555555")}
    picture = Figure(figsize=(3 * len(workloads), 3.2 * len(tables)), layout="constrained")
    for part, table in zip(picture.subfigures(len(tables), squeeze=False).flat, tables, strict=True):
        part.suptitle(table.machine, fontweight="bold", fontsize=11)
        panels = part.subplots(1, len(workloads), sharey=True, squeeze=False)[0]
        for panel, workload in zip(panels, workloads, strict=True):
            rows = sorted((r for r in table.rows.values() if r["Workload"] == workload), key=lambda r: r["Samples"])
            for line, (style, colour) in styles.items():
                times = [row[line]["seconds"] for row in rows]
                panel.loglog([row["Samples"] for row in rows], times, style, color=colour, markersize=4, label=line)
            panel.set(title=workload, xlabel="Samples")
            panel.grid(alpha=0.3)
        panels[0].set_ylabel("Seconds")
        panels[0].legend()
    picture.savefig(path, dpi=100)


def update(page: Path, tables: dict[str, Table]) -> None:
    """Rewrites the page's marked tables that are among these, and the plot that it shows if all its rows are."""
    text = page.read_text(encoding="utf-8")
    marked = {match[2] for match in MARKED.finditer(text)}
    picture = page.with_suffix(".png")
    if f"({picture.name})" in text and all(name in tables for name in PLOTTED):
        plot([tables[name] for name in PLOTTED], picture)
        print(f"Drew {picture}")
    text = MARKED.sub(lambda m: f"{m[1]}{markdown(tables[m[2]])}{m[3]}" if m[2] in tables else m[0], text)
    page.write_text(text, encoding="utf-8")
    for verdict, names in [
        ("Rewrote", marked & tables.keys()),
        ("Left as they were", marked - tables.keys()),
        ("Not on the page", tables.keys() - marked),
    ]:
        if names:
            print(f"{verdict}: {', '.join(sorted(names))}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="what the programs printed: a line of JSON for each row")
    parser.add_argument("--page", type=Path, help="rewrite this page's marked tables, instead of printing them")
    parser.add_argument("--table", action="append", help='only this table, as in "ensemble gpu"; may be repeated')
    arguments = parser.parse_args()
    tables = read(arguments.files)
    if missing := set(arguments.table or []) - tables.keys():
        raise ValueError(f'the files have no table "{min(missing)}"; they have: {", ".join(tables)}')
    tables = {name: tables[name] for name in arguments.table or tables}
    if arguments.page:
        update(arguments.page, tables)
    else:
        print("\n".join(f"## {name}\n\n{markdown(table)}" for name, table in tables.items()), end="")


if __name__ == "__main__":
    try:
        main()
    except (OSError, ValueError) as error:
        sys.exit(f"report.py: {error}")
