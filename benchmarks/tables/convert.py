#!/usr/bin/env python3
"""convert.py BIN: how long `eagle run` takes over CSV with columns that pass through, beside PyArrow's conversion."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.csv

ROWS = 1_000_000
ROUNDS = 5


def tables() -> dict[str, dict[str, Any]]:
    """Each has the plugin's three columns, and some that it does not use."""
    random = np.random.default_rng(1)
    used = {name: random.random(ROWS) for name in ["height", "speed", "drag"]}
    brief = {name: values.round(4) for name, values in used.items()}
    names = {"id": np.arange(ROWS), "name": np.char.add("drop ", np.arange(ROWS).astype(str))}
    return {
        "An id and a name": used | names,
        "Those, and 4 numbers of 5 digits": used | names | {f"x{k}": random.random(ROWS).round(5) for k in range(4)},
        "Those, and 4 numbers of 17 digits": used | names | {f"x{k}": random.random(ROWS) for k in range(4)},
        "An id and a name; the plugin's have 4 digits": brief | names,
    }


def run_eagle(programs: Path, source: Path, target: Path) -> None:
    """One step of each row, so that the tables take nearly all of the time."""
    command = [programs / "eagle", "run", programs.parent / "plugins/fall.eagle", "-i", source, "-o", target]
    options = ["--set=dt=0", "--max-steps=1", "--device=cpu", "--threads=1"]
    subprocess.run([*map(str, command), *options], check=True, capture_output=True)


def save_npy(table: Any, file: BinaryIO) -> None:
    columns = [column.to_numpy(zero_copy_only=False) for column in table.columns]
    columns = [column.astype(str) if column.dtype == object else column for column in columns]
    np.save(file, np.rec.fromarrays(columns, names=table.column_names))


def run_pyarrow(source: Path, target: Path) -> None:
    """It too writes to the disk before it ends, but it runs nothing, and adds no steps or status."""
    table = pyarrow.csv.read_csv(source, pyarrow.csv.ReadOptions(use_threads=False))
    with target.open("wb") as file:
        (save_npy if target.suffix == ".npy" else pyarrow.csv.write_csv)(table, file)
        file.flush()
        os.fsync(file.fileno())


def seconds(action: Callable[[], None]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def measure(programs: Path, folder: Path, columns: dict[str, Any]) -> dict[str, dict[str, float]]:
    source = folder / "input.csv"
    pyarrow.csv.write_csv(pa.table(columns), source, pyarrow.csv.WriteOptions(quoting_style="none"))
    tools: dict[str, Callable[[Path, Path], None]] = {"EAGLE": partial(run_eagle, programs), "PyArrow": run_pyarrow}
    actions = {
        f"{tool}, to {kind}": partial(run, source, folder / f"{tool}.{kind}")
        for tool, run in tools.items()
        for kind in ["csv", "npy"]
    }
    rounds = [{name: seconds(action) for name, action in actions.items()} for _ in range(ROUNDS)]
    ours = np.load(folder / "EAGLE.npy")
    if not all(np.array_equal(ours[name], values) for name, values in columns.items()):
        sys.exit("convert.py: a column did not pass through")
    return {name: {"seconds": statistics.median(each[name] for each in rounds)} for name in actions}


def main() -> None:
    programs = Path(sys.argv[1]).resolve()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    processor = next((line.partition(": ")[2] for line in lines if line.startswith("model name")), "")
    head = {"table": "conversions", "device": "cpu", "hardware": f"one core, {processor}"}
    with tempfile.TemporaryDirectory() as folder:
        for name, columns in tables().items():
            row = {"Passing through": name} | measure(programs, Path(folder), columns)
            print(json.dumps(head | {"compiler": f"PyArrow {pa.__version__}", "row": row}), flush=True)


if __name__ == "__main__":
    main()
