"""What cannot be used in place is refused by name, with the cure, before anything is written."""

from typing import Any

import numpy as np
import pytest
from kernels import axpy, halve

import eagle


def read_only() -> Any:
    array = np.ones(4)
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (np.ones(5), "has the length 5|has 5"),
        (read_only(), "is read-only.*in_place=False"),
        (np.ones(4, complex), "has the dtype complex128"),
        (np.ones(4, np.float16), "has the dtype float16"),
        (np.array(["a"] * 4), "has the dtype <U1"),
        (np.ones((1, 2, 2)), r"has 3 dimensions.*reshape\(-1\)"),
        (np.ones((2000, 3)), r"has 3\..*sample_axis=0"),
        ([1.0] * 4, r"is a list.*np\.array"),
        (None, "is a NoneType"),
        (2**64, "does not fit in 64 bits"),
        (eagle.table([1.0]), "is a table of a list"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_column_is_refused(y: Any, message: str) -> None:
    before = repr(y)
    with pytest.raises(eagle.ColumnError, match=f"^for_each: .*'y' ({message})"):
        eagle.for_each(axpy, y=y, x=np.ones(4), a=1.0)
    assert repr(y) == before


def test_only_written_arrays_must_be_apart_and_writable(xp: Any) -> None:
    both = xp.put(np.ones(6))
    for x, y in [(both, both), (both[:4], both[2:])]:
        with pytest.raises(eagle.ColumnError, match="overlap in memory, and the kernel writes 'y'"):
            eagle.for_each(axpy, y=y, x=x, a=1.0)
    eagle.for_each(axpy, y=both[:3], x=both[3:], a=1.0)
    assert both.tolist() == [2, 2, 2, 1, 1, 1]
    y = np.ones(4)
    eagle.for_each(axpy, y=y, x=read_only(), a=1.0)
    assert y.tolist() == [2] * 4


def test_devices_do_not_mix(xp: Any) -> None:
    if not xp.on_gpu:
        pytest.skip("needs a second device")
    with pytest.raises(eagle.ColumnError, match="'x' is on the device cpu, but 'y' is on cuda:0"):
        eagle.for_each(axpy, y=xp.put([1.0]), x=np.ones(1), a=1.0)


def test_a_gradient_is_not_dropped_in_silence() -> None:
    torch = pytest.importorskip("torch")
    with pytest.raises(eagle.ColumnError, match="'y', which cannot take a gradient in place"):
        eagle.for_each(axpy, y=np.ones(1), x=torch.ones(1, requires_grad=True), a=1.0)


@pytest.mark.parametrize("max_steps", [0, -1, 2**32, 1.5, None])
def test_a_bad_step_limit_is_refused(max_steps: Any) -> None:
    with pytest.raises(eagle.ColumnError, match="max_steps is .* from 1 to 4294967295"):
        eagle.run_until_done(halve, max_steps=max_steps, x=np.ones(1), factor=0.5)


def test_an_option_of_zero_or_none_is_checked_too() -> None:
    options: dict[str, Any] = {"first_sample": 0.0}
    eagle.for_each(axpy, y=np.ones(1), x=np.ones(1), a=1.0, **options)
    with pytest.raises(eagle.ColumnError, match="first_sample is None"):
        eagle.for_each(axpy, y=np.ones(1), x=np.ones(1), a=1.0, **options | {"first_sample": None})


def test_ddof_is_for_the_variance_alone() -> None:
    with pytest.raises(eagle.ColumnError, match="ddof is for 'var', not for 'mean'"):
        eagle.reduce("mean", np.ones(3), ddof=1)


def test_a_plain_function_or_plain_flags_are_refused() -> None:
    with pytest.raises(eagle.ColumnError, match="put @eagle.kernel above"):
        eagle.for_each(axpy.__wrapped__)
    with pytest.raises(eagle.ColumnError, match=r"only=eagle\.compact\(flags\)"):
        eagle.for_each(axpy, only=np.ones(1, bool))
