"""The oscillator in raptor-eagle's kernel language, for peers.py. On a CPU it is faster if it counts in floats."""

import hawk
from hawk import Int32, Mutable, Scalar, Terminated
from oscillators import rk4


@hawk.kernel  # type: ignore[untyped-decorator]
def counting_in_integers(  # type: ignore[no-untyped-def]
    omega: Scalar, zeta: Scalar, terminated: Terminated, x: Mutable[Scalar], v: Mutable[Scalar], left: Mutable[Int32]
):
    x, v = rk4(x, v, omega, zeta)
    left -= 1
    terminated = left <= 0  # noqa: F841 (its language reads the assignment)


@hawk.kernel  # type: ignore[untyped-decorator]
def counting_in_floats(  # type: ignore[no-untyped-def]
    omega: Scalar, zeta: Scalar, terminated: Terminated, x: Mutable[Scalar], v: Mutable[Scalar], left: Mutable[Scalar]
):
    x, v = rk4(x, v, omega, zeta)
    left -= 1.0
    terminated = left <= 0.0  # noqa: F841
