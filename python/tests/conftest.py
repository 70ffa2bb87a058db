"""The tests run against the installed package. `xp` runs a test on each array library that is here."""

import importlib
import os
from collections.abc import Iterator
from typing import Any

import numpy as np
import pytest

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
os.environ.setdefault("JAX_ENABLE_X64", "true")


class Arrays:
    """Moves arrays between NumPy and one library on one device."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.library, _, device = name.partition("-")
        self.on_gpu = device == "cuda" or name == "cupy"
        self.device = "cuda:0" if self.on_gpu else "cpu"
        try:
            self.module = importlib.import_module(self.library)
            self.get(self.put([1.0]))
        except Exception as error:
            if os.environ.get("EAGLE_REQUIRE_GPU"):
                raise
            pytest.skip(f"{name} is not available: {error}")

    def put(self, values: Any, dtype: Any = None) -> Any:
        """A new array with these values."""
        host = np.array(values, dtype, order="C")
        if self.library == "torch":
            return self.module.from_numpy(host).to(self.device)
        if self.library == "jax":
            return self.module.device_put(host, self.module.devices("gpu" if self.on_gpu else "cpu")[0])
        return self.module.asarray(host)

    def get(self, array: Any) -> Any:
        """As a NumPy array."""
        return np.asarray(array.cpu() if self.library == "torch" else array.get() if self.name == "cupy" else array)


@pytest.fixture(scope="session", params=["numpy", "cupy"])
def xp(request: pytest.FixtureRequest) -> Arrays:
    """One library for each back end."""
    return Arrays(request.param)


@pytest.fixture(scope="session", params=["numpy", "cupy", "torch-cpu", "torch-cuda", "jax-cpu", "jax-cuda"])
def any_xp(request: pytest.FixtureRequest) -> Arrays:
    """Every library, on every device. JAX's arrays cannot be written in place."""
    return Arrays(request.param)


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    """Keeps compiled code out of the user's cache, unless a folder has been chosen."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EAGLE_CACHE_DIR", os.environ.get("EAGLE_CACHE_DIR") or str(tmp_path_factory.mktemp("cache")))
        yield
