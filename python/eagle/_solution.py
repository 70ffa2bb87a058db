"""What solve_ode returns."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core, _plots
from ._arrays import Array, Library, namespace_of
from ._errors import ColumnError
from ._grid import Grid
from ._records import Ragged, Rows
from ._results import Outcome, values_of
from ._status import Status
from ._tables import Host, Table, components, frame_of, on_host, points_of, repeated
from ._trace.ode import FIXED_METHODS, STIFF_METHODS

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame

_OF_SCIPY = {
    "sol": "List the times that you need in t_eval",
    "nfev": "It counts trial steps, in steps",
}


def _succeeded(status: Array) -> Array:
    return (status == int(Status.DONE)) | (status == int(Status.STOPPED)) | (status >= int(Status.user(0)))


class Solution(Outcome):
    """What `solve_ode` and `solve_sde` return: an outcome with states and times.

    `steps` counts each sample's trial steps. There is no dense output, and no record of the steps.
    """

    def __init__(
        self,
        solved: "_core.Solved",
        library: Library | None,
        method: str,
        y: Array,
        times: list[float] | Array | None,
        lone: bool,
        logged: Sequence[bool],
        recorded: bool = False,
    ) -> None:
        # `times` is a list for all samples, or an array with a row for each output. `logged` is for each event.
        super().__init__(solved[0], library, recorded, {})
        is_own = not isinstance(times, list | None)
        self._y, self._logged = y, logged
        self._times = self._library.copy(times) if is_own and not recorded else times
        self._sample = 0 if lone else slice(None)
        self._adopt(solved)
        self.method = method
        """The name of the method that ran, as C++ calls it, such as "Tsitouras54"."""

    def _adopt(self, solved: "_core.Solved") -> None:
        """A pipeline that records its calls again gives it new memory."""
        self._raw, self._time, self._accepted, self._rejected, self._valid, self._saved, self._falling, logs = solved
        fields = [("t", "float64", 0), ("y", self._saved.dtype, len(self._y) if self._y.ndim > 1 else 0)]
        cure = (
            ". Raise max_events" if self._recorded else ", and there is no memory for more. Solve fewer samples at once"
        )
        self._logs = [Rows(log, fields, self._library, cure) for log in logs]

    @property
    def y_final(self) -> Array:
        """Each sample's state where it ended, also if it failed. In a pipeline, later calls can take it as a column."""
        return self._taken["y_final"] if "y_final" in self._taken else self._y[..., self._sample]

    @property
    def t_final(self) -> Array:
        """The time at which each sample ended: the end of its span, an event, or its last good step."""
        return self._taken["t_final"] if "t_final" in self._taken else self._take("time", self._time)[self._sample]

    @property
    def t(self) -> Array:
        """`t_eval`, as a NumPy array, or of the shape `(n, k)` if the samples have their own. Without it, `t_final`."""
        if self._times is None:
            return self.t_final
        return np.array(self._times) if isinstance(self._times, list) else self._times.T

    @property
    def y(self) -> Array:
        """The states, or what `observe` made of them, with a last axis for `t_eval`, and NaN where a sample never was.

        Without a `t_eval`, it is `y_final`, but NaN for a sample that failed.
        """
        if self._recorded or "y" not in self._taken:
            self._taken["y"] = self._final() if self._times is None else self._at_times()
        return self._taken["y"]

    def _final(self) -> Array:
        if self.success and not self._recorded:
            return self.y_final
        return namespace_of(self._y).where(_succeeded(self.status), self._y, np.nan)[..., self._sample]

    def _shape(self) -> tuple[int, ...]:
        """That of one output."""
        return (self._saved.components, len(self)) if self._saved.components else (len(self),)

    def _outputs(self) -> int:
        return 0 if self._times is None else len(self._times)

    def _at_times(self) -> Array:
        saved = self._take("saved", self._saved, (self._outputs(), *self._shape()))[..., self._sample]
        xp = namespace_of(saved)
        return xp.moveaxis(xp.flip(saved, (0,)) if self._falling else saved, 0, -1)

    @property
    def t_events(self) -> list[Any] | None:
        """For each event, the times at which it fired: a `Ragged`, or as in SciPy an array for a solve without arrays.

        An event without a log has None, and so has a solve without events. Reading a log that did not fit raises
        `Error`.
        """
        return self._of_events("t")

    @property
    def y_events(self) -> list[Any] | None:
        """For each event, the states at the times of `t_events`, before any reset."""
        return self._of_events("y")

    def _before_logs_are_read(self) -> None:
        """For a solution that has joined PyTorch's autograd, which its logs do not."""

    def _of_events(self, name: str) -> list[Any] | None:
        def log(k: int) -> Any:
            self._before_logs_are_read()
            ragged = Ragged(lambda: self._logs[k], name)
            return ragged.values if self._sample == 0 else ragged

        return [log(sum(self._logged[:k])) if is_logged else None for k, is_logged in enumerate(self._logged)] or None

    @property
    def accepted(self) -> Array:
        """How many steps each sample accepted."""
        return self._take("accepted", self._accepted)

    @property
    def rejected(self) -> Array:
        """How many trial steps each sample rejected."""
        return self._take("rejected", self._rejected)

    @property
    def valid(self) -> Array:
        """How many of the times of `t_eval` each sample was at."""
        if self._times is None:  # the solver may then have left the counts unwritten
            return namespace_of(self.accepted).zeros_like(self.accepted)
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
        if Status.STEP_LIMIT in counts and self.method not in STIFF_METHODS + FIXED_METHODS:
            return f'{message}. If the system is stiff, use method="Rodas4"; if not, raise max_steps'
        return message

    def to_pandas(self, *, over: Grid | None = None) -> "DataFrame":
        """A DataFrame of `t`, `y`, `steps`, `status`, `accepted` and `rejected`, with a row for each sample.

        With `t_eval` it has a row for each sample and time, and also `t_final` and the `sample`'s number or label. With
        `over`, the grid that was swept, its axes are columns too. Raises `ImportError` without pandas, and
        `ColumnError` for a grid of another size.
        """
        if self._times is None:
            return super().to_pandas(over=over)
        samples = np.arange(len(self)) if self._index is None else self._index.to_numpy()
        count, table = len(self._times), {"sample": samples} | self._table()
        long = {name: repeated(each, count) for name, each in (points_of(over, table) | table).items()}
        long["t"] = self._time_grid().ravel()
        return frame_of(long | {name: paths.ravel() for name, paths in self._paths().items()}, None)

    def plot(self, column: str | None = None, *, over: Grid | None = None, ax: "Axes | None" = None) -> "Axes":
        """Draws `y`, or a component such as `"y[0]"`, against `t_eval`, on `ax` or in a new figure. Returns the axes.

        Up to ten samples are lines. More are their median and a band from the 5th to the 95th percentile, of those that
        reached each time. Another column, or any without `t_eval`, is drawn as a histogram. With `over`, the grid that
        was swept, it is a curve or a map, for the last time of `t_eval`.

        Raises `ImportError` without Matplotlib, and `ColumnError` for a plot against times that differ among samples.
        """
        if self._times is not None and len(self._times) > 1 and over is None:
            paths = {name: each for name, each in self._paths().items() if column in (None, "y", name)}
            if paths and not isinstance(self._times, list):
                raise ColumnError("plot: each sample has its own t_eval, so there is no band to draw. Use to_pandas()")
            if paths:
                return _plots.trajectories(np.array(self._times), paths, ax)
        column = ("y[0]" if self._saved.components else "y") if column is None else column
        ax = super().plot(column, over=over, ax=ax)
        if isinstance(self._times, list) and column.startswith("y"):
            ax.set_title(f"t = {self._times[-1]:g}")
        return ax

    def _paths(self) -> dict[str, Host]:
        """Each component, with a row for each sample and a column for each time."""
        return components("y", on_host(self.y).reshape(*self._shape(), self._outputs()), 2)

    def _time_grid(self) -> Host:
        """With a row for each sample and a column for each time."""
        return np.broadcast_to(on_host(self.t), (len(self), self._outputs()))

    def _table(self) -> Table:
        """With `t_eval`, the table shows its last time."""
        ended = self._time.to_host()
        states: Table
        if self._times is None:
            states = {"t": ended, **components("y", on_host(self.y).reshape(self._y.shape))}
        else:
            last = {name: paths[:, -1] for name, paths in self._paths().items()}
            states = {"t": self._time_grid()[:, -1], **last, "t_final": ended}
        trials = {"accepted": self._accepted, "rejected": self._rejected}
        return states | super()._table() | {name: each.to_host().astype(np.int64) for name, each in trials.items()}

    def __getstate__(self) -> dict[str, Any]:
        parts = [part.to_host() for part in (self._time, self._accepted, self._rejected, self._valid, self._saved)]
        if self._times is None:
            parts[3] = np.zeros_like(parts[3])  # as in `valid`
        times = self._times if isinstance(self._times, list | None) else on_host(self._times)
        return {
            "ending": self._on_host("pickling a Solution"),
            "parts": parts,
            "falling": self._falling,
            "components": self._saved.components,
            "logs": self._logs,
            "index": self._index,
            "derivatives": self._derivatives,
            "arguments": (self.method, on_host(self._y), times, self._sample == 0, self._logged),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        *counts, saved = state["parts"]
        solved: Any = (
            _core.Outcome(*map(values_of, state["ending"])),
            *map(values_of, counts),
            _core.Values.from_host(saved, saved.dtype.name, state["components"]),
            state["falling"],
            [],
        )
        Solution.__init__(self, solved, None, *state["arguments"])
        self._logs, self._derivatives, self._index = state["logs"], state["derivatives"], state["index"]

    if not TYPE_CHECKING:  # which would let any name pass

        def __getattr__(self, name: str) -> Any:
            if name in _OF_SCIPY:
                raise AttributeError(f"a Solution has no {name}. {_OF_SCIPY[name]}")
            return object.__getattribute__(self, name)

    def _title(self) -> str:
        return f"{super()._title()}, by {self.method}" + (f", at {self._outputs():,} times" if self._outputs() else "")
