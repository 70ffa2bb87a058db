"""Draws tables and trajectories. Matplotlib is imported by the first plot."""

import warnings
from typing import TYPE_CHECKING, Any

import numpy as np

from ._errors import ColumnError
from ._grid import Grid
from ._tables import Host, Labels, Table, numbers_of, require, require_swept

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}  # for the user's names, in which a $ is a $
_FEW = 10  # lines that can be told apart, as Matplotlib has so many colours
_MOST_MARKERS = 100
_MOST_BARS = 50
_BAND = (5, 95)  # percentiles


def column(
    table: Table,
    name: str | None,
    over: Grid | None,
    ax: "Axes | None",
    errors: Host | None = None,
    edges: dict[str, Host] | None = None,
) -> "Axes":
    """Draws the column of that name, or the first. `edges` are those of the cells along each of the grid's axes."""
    name = next(iter(table), "") if name is None else name
    if not isinstance(name, str):
        raise ColumnError(f"plot: its first argument is a column's name, not a {type(name).__name__}. A grid is over=")
    if name not in table:
        raise ColumnError(f"plot: there is no column {name!r}. The result has {', '.join(table) or 'none'}")
    if over is None:
        return _histogram(_axes(ax), name, table[name], table.get("status"))
    require_swept("plot", over, table)
    varied = {key: axis for key, axis in over.axes.items() if len(axis) != 1} or dict([*over.axes.items()][:1])
    if len(varied) > 2:
        raise ColumnError(
            f"plot: a map has two axes, but the grid varies {', '.join(varied)}. Take a slice of grid.reshape(values), "
            "and draw that with Matplotlib"
        )
    if endless := [key for key, axis in varied.items() if not np.isfinite(axis).all()]:
        raise ColumnError(
            f"plot: the axis {endless[0]} has values that are not finite, which have no place in a picture. Leave them "
            "out of grid.reshape(values), and draw that with Matplotlib"
        )
    ax = _axes(ax)
    if not over.size:
        return ax
    for (key, axis), side in zip(varied.items(), (ax.xaxis, ax.yaxis), strict=False):
        side.set_label_text(key, **_PLAIN)
        if _is_geometric(axis):
            ax.set(**{"xscale" if side is ax.xaxis else "yscale": "log"})
        elif axis.dtype.kind != "f":
            side.get_major_locator().set_params(integer=True, min_n_ticks=1)  # type: ignore[call-arg]
    if len(varied) == 2:
        x, y = varied.values()
        borders = [edges[key] if edges else _edges(np.sort(axis)) for key, axis in varied.items()]
        return _map(ax, name, table[name], x, y, borders)
    return _curve(ax, name, table[name], next(iter(varied.values())), errors)


def trajectories(times: Host, paths: dict[str, Host], ax: "Axes | None") -> "Axes":
    """`paths` has each component's values, with a row for each sample."""
    ax = _axes(ax)
    for name, rows in paths.items():
        if len(rows) > _FEW:
            _band(ax, name, times, rows)
        elif len(paths) == 1:
            for k, row in enumerate(rows):
                ax.plot(times, row, label=f"sample {k}")
        elif len(rows):
            (first,) = ax.plot(times, rows[0], label=name)
            ax.plot(times, rows[1:].T, color=first.get_color())
    ax.set(xlabel="t", ylabel=next(iter(paths)) if len(paths) == 1 else "y")
    if 1 < len(ax.get_legend_handles_labels()[0]) <= _FEW:
        ax.legend()
    return ax


def _axes(ax: "Axes | None") -> "Axes":
    if ax is not None:
        return ax
    require("plot", "matplotlib", "plot")
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]


def _band(ax: "Axes", name: str, times: Host, rows: Host) -> None:
    """A few samples show faintly too, since the median of oscillations looks like none of them."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # about times that no sample reached, which are left blank
        low, median, high = np.nanpercentile(rows, [_BAND[0], 50, _BAND[1]], axis=0)
    colour = ax.plot(times, median, linewidth=2, label=f"{name}, median")[0].get_color()
    ax.fill_between(times, low, high, color=colour, alpha=0.2, linewidth=0, label="{}% to {}%".format(*_BAND))
    ax.plot(times, rows[np.linspace(0, len(rows) - 1, _FEW, dtype=int)].T, color=colour, alpha=0.3, linewidth=0.5)


def _histogram(ax: "Axes", name: str, values: Host | Labels, status: Host | Labels | None) -> "Axes":
    """The samples of each status are stacked."""
    ax.set_xlabel(name, **_PLAIN)
    ax.set_ylabel("samples")
    if isinstance(values, Labels):
        ax.bar(values.names, np.bincount(values.codes))
        return ax
    numbers, finite = values.astype(float), np.isfinite(values)
    if missing := np.count_nonzero(~finite):
        ax.set_ylabel(f"samples, without {missing:,} that are not finite")
    if not finite.any():
        return ax
    edges = _bars(numbers[finite], whole=values.dtype.kind != "f")
    if isinstance(status, Labels):
        groups = {label: numbers[finite & (status.codes == k)] for k, label in enumerate(status.names)}
        ax.hist(list(groups.values()), edges, stacked=True, label=list(groups))
        ax.legend()
    else:
        ax.hist(numbers[finite], edges)
    return ax


def _bars(numbers: Host, whole: bool) -> list[float]:
    """The edges of a histogram. Every bar covers equally many whole numbers, or some would stand out falsely."""
    least, most = numbers.min(), numbers.max()
    if whole:
        width = (most - least) // _MOST_BARS + 1
        return [*(least - 0.5 + width * np.arange((most - least) // width + 2))]
    margin = 0 if most - least > 1e-12 * abs(most) else 1e-3 * abs(most) or 0.5
    return [*np.linspace(least - margin, most + margin, _MOST_BARS + 1)]


def _curve(ax: "Axes", name: str, values: Host | Labels, x: Host, errors: Host | None) -> "Axes":
    order = np.argsort(x, kind="stable")
    x, y = x[order], numbers_of(values)[order]
    marker = "o" if len(x) <= _MOST_MARKERS else ""
    if errors is not None:
        ax.errorbar(x, y, errors[order], fmt=marker or ".", markersize=4 if marker else 1, capsize=2 * bool(marker))
    elif isinstance(values, Labels):
        ax.plot(x, y, marker or ".")
        ax.set_yticks(range(len(values.names)), values.names)
    else:
        ax.plot(x, y, marker=marker, markersize=4)
    ax.set_ylabel(name, **_PLAIN)
    return ax


def _map(ax: "Axes", name: str, values: Host | Labels, x: Host, y: Host, edges: list[Host]) -> "Axes":
    from matplotlib.colors import ListedColormap

    across, up = np.argsort(x, kind="stable"), np.argsort(y, kind="stable")
    cells = numbers_of(values).reshape(len(x), len(y))[np.ix_(across, up)].T
    style: dict[str, Any] = {}
    if isinstance(values, Labels):
        count = len(values.names)
        style = {"cmap": ListedColormap([f"C{k}" for k in range(count)]), "vmin": -0.5, "vmax": count - 0.5}
    mesh = ax.pcolormesh(edges[0], edges[1], cells, rasterized=True, **style)
    bar = ax.figure.colorbar(mesh, ax=ax)
    bar.set_label(name, **_PLAIN)
    if isinstance(values, Labels):
        bar.set_ticks(range(len(values.names)), labels=values.names)
    return ax


def _is_geometric(axis: Host) -> bool:
    """Whether it comes from np.geomspace or the like, and spans enough for a logarithmic scale to help."""
    if len(axis) < 3 or not (0 < axis.min() <= axis.max() / 10):
        return False
    steps = np.diff(np.log(np.sort(axis)))
    return bool(np.allclose(steps, steps[0], rtol=1e-3))


def centres(edges: Host) -> Host:
    """Of the cells between rising edges, on the scale of the axis."""
    is_geometric = _is_geometric(edges[1:]) and _is_geometric(edges)  # the centres must show it too
    middle: Host = np.sqrt(edges[:-1] * edges[1:]) if is_geometric else (edges[:-1] + edges[1:]) / 2
    return middle


def _edges(centres: Host) -> Host:
    """Of the cells around rising values: half way between them, on the scale of the axis."""
    geometric = _is_geometric(centres)
    scaled = np.log(centres.astype(float)) if geometric else centres.astype(float)
    padded = np.pad(scaled, 1, "reflect", reflect_type="odd")
    edges: Host = (padded[:-1] + padded[1:]) / 2
    return np.exp(edges) if geometric else edges
