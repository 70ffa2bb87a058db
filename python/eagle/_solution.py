"""What solve_ode returns."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._arrays import Array, Library, namespace_of
from ._results import Outcome
from ._status import Status

_OF_SCIPY = {
    "t_events": "Where status is Status.STOPPED, t_final is the time of a terminal event",
    "y_events": "Where status is Status.STOPPED, y_final is the state at a terminal event",
    "sol": "List the times that you need in t_eval",
    "nfev": "It counts trial steps, in steps",
}
_NEVER_TOO_STIFF = ("Rosenbrock43", "RungeKutta4", "EulerMaruyama")  # the steps of the last two are fixed


def _succeeded(status: Array) -> Array:
    return (status == int(Status.DONE)) | (status == int(Status.STOPPED)) | (status >= int(Status.user(0)))


class Solution(Outcome):
    """An outcome with states and times. `steps` counts each sample's trial steps."""

    def __init__(
        self,
        solved: "_core.Solved",
        library: Library | None,
        method: str,
        y: Array,
        times: list[float] | None,
        lone: bool,
    ) -> None:
        outcome, self._time, self._accepted, self._rejected, self._valid, self._saved, self._falling = solved
        super().__init__(outcome, library, False, {})
        self._y, self._times = y, times
        self._sample = 0 if lone else slice(None)
        #: The method that ran.
        self.method = method

    @property
    def y_final(self) -> Array:
        """Each sample's state where it ended."""
        return self._y[..., self._sample]

    @property
    def t_final(self) -> Array:
        """The time at which each sample ended: the end of its span, an event, or its last good step."""
        return self._take("time", self._time)[self._sample]

    @property
    def t(self) -> Array:
        """`t_eval`, as a NumPy array; without one, `t_final`."""
        return self.t_final if self._times is None else np.array(self._times)

    @cached_property
    def y(self) -> Array:
        """The states, with a last axis for `t_eval`, and NaN where a sample never was.

        Without a `t_eval`, it is `y_final`, but NaN for a sample that failed.
        """
        if self._times is None:
            if self.success:
                return self.y_final
            return namespace_of(self._y).where(_succeeded(self.status), self._y, np.nan)[..., self._sample]
        saved = self._take("saved", self._saved, (len(self._times), *self._y.shape))[..., self._sample]
        xp = namespace_of(saved)
        return xp.moveaxis(xp.flip(saved, (0,)) if self._falling else saved, 0, -1)

    @property
    def accepted(self) -> Array:
        """Each sample's accepted steps."""
        return self._take("accepted", self._accepted)

    @property
    def rejected(self) -> Array:
        """Each sample's rejected trials."""
        return self._take("rejected", self._rejected)

    @property
    def valid(self) -> Array:
        """How many of the times of `t_eval` each sample was at."""
        return self._take("valid", self._valid)

    @property
    def success(self) -> bool:
        """Whether every sample reached the end of its span, or was ended by an event or by `stop`."""
        return bool(_succeeded(self._raw.status.to_host()).all())

    @property
    def message(self) -> str:
        """How many samples ended in each way."""
        counts = self.counts()
        message = ", ".join(f"{count:,} {status.name}" for status, count in counts.items())
        if Status.STEP_LIMIT in counts and self.method not in _NEVER_TOO_STIFF:
            return f'{message}. If the system is stiff, use method="Rodas4"; if not, raise max_steps'
        return message

    if not TYPE_CHECKING:  # which would let any name pass

        def __getattr__(self, name: str) -> Any:
            if name in _OF_SCIPY:
                raise AttributeError(f"a Solution has no {name}. {_OF_SCIPY[name]}")
            return object.__getattribute__(self, name)

    def _title(self) -> str:
        return f"{super()._title()}, by {self.method}" + (f", at {len(self._times):,} times" if self._times else "")
