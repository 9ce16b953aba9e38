"""Named columns, and the arrays that they become: on a lattice if their rows fill one."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from divfree._arrays import Array
from divfree.convert._scales import name_axes
from divfree.convert._target import Target

AXES = {"x": "[xX]", "y": "[yY]", "z": "[zZ]", "t": "t|(?i:time)"}  # T is a temperature.


@dataclass
class Table:
    columns: dict[str, Array] = field(default_factory=dict)
    attributes: dict[str, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))
    # Whether the writer is known to save grids. Other tables may be meant as lists of points.
    is_grid: bool = False
    # The shape that the rows of one time have, if the file says it.
    shape: tuple[int, ...] = (-1,)

    def coordinates(self) -> dict[str, str]:
        """For each of x, y, z and t that there is, the name of its column."""
        return {
            letter: name
            for letter, pattern in AXES.items()
            for name in sorted(self.columns, key=len)
            if self.columns[name].dtype.kind == "f"
            and (re.fullmatch(pattern, name) or self.attributes[name].get("axis") == letter.upper())
        }


def as_lattice(table: Table, axes: list[str], time: str) -> tuple[list[str], Array] | None:
    """If each combination of these columns' values has one row, returns the rows' numbers so laid.

    The axes are ordered and directed as in the file, so that flattening gives back its order.
    Only the times always rise.
    """
    columns = table.columns
    axes = sorted(axes, key=lambda name: np.count_nonzero(np.diff(columns[name])))
    places = []
    for name in axes:
        place = np.unique(columns[name], return_inverse=True)[1]
        descends = place[0] == place.max() and name != time
        places.append(place.max() - place if descends else place)
    shape = [int(place.max()) + 1 for place in places]
    if len(axes) < 2 or math.prod(shape) != len(places[0]):
        return None
    rows = np.full(shape, -1)
    rows[tuple(places)] = np.arange(rows.size)
    return (axes, rows) if rows.min() == 0 else None


def as_frames(table: Table, time: str, space: list[str]) -> Array | None:
    """If each time lists the same points in the same order, returns the rows by time and point."""
    counts = np.unique(table.columns[time], return_counts=True)[1]
    if not (space or table.shape != (-1,)) or np.any(counts != counts[0]):
        return None
    rows = np.argsort(table.columns[time], kind="stable").reshape(len(counts), -1)
    positions = [table.columns[name][rows] for name in space]
    return rows if all(np.all(position == position[0]) for position in positions) else None


def write_table(table: Table, target: Target, prefix: str = "") -> None:
    """Writes a dataset for each column. `prefix` is a group's name with a slash."""
    arrays = dict(table.columns)
    coordinates = table.coordinates()
    axes = [name for name in coordinates.values() if np.ptp(arrays[name]) != 0]
    time = coordinates.get("t", "")
    space = [name for name in axes if name != time]
    labels: dict[str, list[str]] = {}
    lattice = as_lattice(table, axes, time) if table.is_grid or time in axes else None
    if lattice:
        axes, rows = lattice
        arrays = {name: column[rows] for name, column in arrays.items()}
        labels = dict.fromkeys(arrays, axes)
        for name in coordinates.values():
            labels[name] = [name] if name in axes else []
            arrays[name] = arrays[name][(*(slice(None) if a == name else 0 for a in axes), ...)]
    elif time in axes and (frames := as_frames(table, time, space)) is not None:
        rows = frames.reshape(len(frames), *table.shape)
        arrays = {name: column[rows] for name, column in arrays.items()}
        arrays.update({name: arrays[name][0] for name in coordinates.values()})
        arrays[time] = table.columns[time][frames[:, 0]]
    elif time not in axes:
        arrays = {name: column.reshape(table.shape) for name, column in arrays.items()}
    if time and time not in axes and table.is_grid:
        arrays[time] = table.columns[time][0, ...]
    named = []
    for name, array in arrays.items():
        dataset = target.write(prefix + name, array)
        dataset.attrs.update(table.attributes[name])
        named.append((dataset, labels.get(name, [])))
    name_axes(named)
