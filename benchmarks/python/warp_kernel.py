"""The oscillator in Warp's kernel language, for peers.py."""
# mypy: disable-error-code="index, no-untyped-def, untyped-decorator, valid-type"

import warp as wp

Doubles, Integers = wp.array(dtype=wp.float64), wp.array(dtype=wp.int32)


@wp.kernel(enable_backward=False)
def oscillate(xs: Doubles, vs: Doubles, left: Integers, omega: Doubles, zeta: Doubles, dt: wp.float64):
    i = wp.tid()
    two = wp.float64(2.0)
    half, sixth = dt / two, dt / wp.float64(6.0)
    spring, damping = -omega[i] * omega[i], -two * zeta[i] * omega[i]
    x = xs[i]
    v = vs[i]
    for _ in range(left[i]):
        a1 = spring * x + damping * v
        v2 = v + half * a1
        a2 = spring * (x + half * v) + damping * v2
        v3 = v + half * a2
        a3 = spring * (x + half * v2) + damping * v3
        v4 = v + dt * a3
        a4 = spring * (x + dt * v3) + damping * v4
        x = x + sixth * (v + two * v2 + two * v3 + v4)
        v = v + sixth * (a1 + two * a2 + two * a3 + a4)
    xs[i] = x
    vs[i] = v
    left[i] = 0
