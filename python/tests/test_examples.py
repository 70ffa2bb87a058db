"""The examples that the manual quotes print what it shows."""

import re
import runpy
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).resolve().parents[2] / "examples/python"


@pytest.mark.parametrize("name", ["falling", "fit", "greeks", "outputs", "patients", "reference", "sweep", "tissue"])
def test_output(name: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch, capsys: pytest.CaptureFixture[str]) -> None:
    if name == "fit":
        pytest.importorskip("torch")
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(EXAMPLES / f"{name}.py"))
    expected = re.sub(r"(?m)^# (begin|end): .*\n", "", (EXAMPLES / f"{name}.expected.txt").read_text())
    assert capsys.readouterr().out == expected
