"""NVRTC is found wherever NVIDIA's wheels put it, and one that will not do is named."""

import importlib.metadata
import sys
from pathlib import Path
from unittest import mock

import pytest
from packaging.requirements import Requirement

import eagle
from eagle import _nvrtc


@pytest.fixture
def nvidia(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    """An empty folder of wheels, on a machine with no toolkit and a driver for CUDA 13."""
    roots = _nvrtc._roots
    monkeypatch.delenv("EAGLE_CUDA_HOME", raising=False)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(_nvrtc, "_roots", lambda: (root for root in roots() if root.is_relative_to(tmp_path)))
    monkeypatch.setattr(_nvrtc, "_driver_major", lambda: 13)
    monkeypatch.setattr(_nvrtc, "_search", _nvrtc._search.__wrapped__)
    return tmp_path / "nvidia"


def touch(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    return path


def install(folder: Path, version: str) -> Path:
    touch(folder / f"lib/libnvrtc-builtins.so.{version}")
    return touch(folder / f"lib/libnvrtc.so.{'11.2' if version < '12' else version[:2]}")


def test_the_newest_wheels_that_the_driver_can_run_are_taken(nvidia: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    twelve = install(nvidia / "cuda_nvrtc", "12.10"), nvidia / "cuda_cccl/include"
    touch(twelve[1] / "cuda/std/cstdint")
    assert _nvrtc.require() == twelve

    thirteen = install(nvidia / "cu13", "13.1"), nvidia / "cu13/include/cccl"
    touch(thirteen[1] / "cuda/std/cstdint")
    assert _nvrtc.require() == thirteen

    monkeypatch.setattr(_nvrtc, "_driver_major", lambda: 12)
    assert _nvrtc.require() == twelve


def test_a_toolkit_that_is_chosen_comes_before_the_wheels(nvidia: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    for folder in (nvidia / "cu13", nvidia.parent / "toolkit"):
        library = install(folder, "13.0")
        touch(folder / "include/cuda/std/cstdint")
    monkeypatch.setenv("EAGLE_CUDA_HOME", str(folder))
    assert _nvrtc.require() == (library, folder / "include")
    library.unlink()
    with pytest.raises(eagle.Error, match=r"NVRTC was not found.*EAGLE_CUDA_HOME is .*toolkit, so nothing else"):
        _nvrtc.require()


@pytest.mark.parametrize(
    ("wheel", "version", "fault"),
    [
        ("cuda_nvrtc", "11.8", "is too old"),
        ("cuda_nvrtc", "12.1", "is too old"),
        ("cuda_nvrtc", "12.6", "lacks the CUDA headers"),
        ("cu13", "14.0", "is too new for the driver, which supports CUDA 13"),
    ],
)
def test_one_that_will_not_do_is_named_with_the_cure(nvidia: Path, wheel: str, version: str, fault: str) -> None:
    with pytest.raises(eagle.Error, match="NVRTC was not found"):
        _nvrtc.require()
    install(nvidia / wheel, version)
    assert _nvrtc.find() is None
    with pytest.raises(eagle.Error, match=rf"NVRTC {version} in .*{wheel}/lib {fault}.*\[cuda12\]"):
        _nvrtc.require()


def test_the_extras_accept_whichever_minor_version_another_package_pins() -> None:
    wheels = [
        each for each in map(Requirement, importlib.metadata.requires("eagle-ensemble") or []) if "nvidia" in each.name
    ]
    assert len(wheels) == 4
    for wheel in wheels:
        versions = ["12.4.127", "12.9.86"] if wheel.name.endswith("cu12") else ["13.0.48", "13.9.1"]
        assert all(version in wheel.specifier for version in versions)


def test_cupy_chooses_its_nvrtc_before_ours_is_loaded(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    order = mock.Mock()
    monkeypatch.setitem(sys.modules, "cupy", order.cupy)
    monkeypatch.setattr(_nvrtc, "require", lambda: mock.Mock(library=tmp_path / "libnvrtc.so.12"))
    monkeypatch.setattr(_nvrtc.ctypes, "CDLL", order.load)
    _nvrtc._library.__wrapped__()
    assert [name for name, _, _ in order.mock_calls] == ["cupy.cuda.nvrtc.getVersion", "load"]
