"""Reads Tecplot's text format, in which many solvers and PIV programs export their fields."""

import itertools
import math
import re
from dataclasses import dataclass

import numpy as np

from divfree._arrays import Array
from divfree._errors import InputError
from divfree.convert._columns import apply_flags, named_table
from divfree.convert._rows import COMMENT, NUMBER, SPELLINGS, Lines
from divfree.convert._table import Table, write_table
from divfree.convert._target import Target

QUOTED = r'"[^"]*"'
KEYWORD = r"(ZONE|TITLE|FILETYPE|TEXT|GEOMETRY|\w*AUXDATA)(=.*)?"
NODES_PER_CELL = {"TRIANGLE": 3, "QUADRILATERAL": 4, "TETRAHEDRON": 4, "BRICK": 8}
# With these, a zone lacks some of its values.
SHARING = ("VARSHARELIST", "D", "PASSIVEVARLIST", "CONNECTIVITYSHAREZONE")


@dataclass
class Zone:
    columns: list[Array]
    shape: tuple[int, ...]
    cells: Array  # Empty unless the zone is a mesh.
    time: float | None


def is_tecplot(lines: Lines) -> bool:
    header = itertools.takewhile(lambda entry: not is_row(entry), lines)
    text = "\n".join(line for _, line in header if not COMMENT.match(line))
    return bool(re.search(r"^\s*(TITLE\s*=.*)?\bVARIABLES\s*=", text, re.I | re.M))


def is_row(entry: tuple[int, str]) -> bool:
    return bool(re.match(r"\s*([-+]?(\.?\d|(nan|inf)\b))", entry[1], re.I))


def variables(header: str) -> list[str]:
    """The names after VARIABLES=, which may be quoted, and may go on for several lines."""
    after = re.findall(rf'{QUOTED}|[^\s,"]+', re.split(r"(?i)\bVARIABLES\s*=", header)[-1])
    names = itertools.takewhile(lambda word: not re.fullmatch(KEYWORD, word, re.I), after)
    return [name.strip("\"' ") for name in names]


def zone_settings(header: str) -> dict[str, str]:
    text = re.split(r"\bZONE\b", re.sub(QUOTED, '""', header).upper())[-1]
    text = re.sub(r'AUXDATA\s+\S+\s*=\s*""', "", text)
    return dict(re.findall(r"(\w+)\s*=\s*(\(.*?\)|[^\s,]+)", text, re.S))


def read_numbers(rows: Lines) -> Array:
    words = " ".join(line for _, line in rows).replace(",", " ").translate(SPELLINGS).split()
    try:
        return np.array(words, float)
    except ValueError:
        number, line = next(
            (number, line)
            for number, line in rows
            if not all(map(NUMBER.fullmatch, line.replace(",", " ").split()))
        )
        raise InputError(f"line {number} is {line[:60]!r}. Write each number out") from None


def read_zone(header: str, rows: Lines, count: int) -> Zone:
    settings = zone_settings(header)
    where = f"the zone above line {rows[0][0]}"

    def setting(*keys: str) -> float | None:
        for key in settings.keys() & keys:
            if not NUMBER.fullmatch(settings[key]):
                raise InputError(f"{where} has {key}={settings[key]}. Give a number there")
            return float(settings[key].translate(SPELLINGS))
        return None

    def counted(*keys: str) -> int:
        number = setting(*keys) or 0.0
        if number < 0 or not number.is_integer():
            raise InputError(f"{where} has {keys[0]}={number:g}. Give a whole number there")
        return int(number)

    for key, value in settings.items():
        if key in SHARING or "CELLCENTERED" in value:
            raise InputError(
                f"{where} has {key}={value}. Export every variable at the nodes of every zone"
            )
    kind = settings.get("ET", settings.get("ZONETYPE", "ORDERED")).removeprefix("FE")
    if kind != "ORDERED" and kind not in NODES_PER_CELL:
        raise InputError(f"{where} is of the type {kind}. Export it as a VTK file instead")
    numbers = read_numbers(rows)
    if kind == "ORDERED":
        shape = [size for key in "KJI" if (size := counted(key)) > 1]
    else:
        shape = [counted("N", "NODES")]
    shape = shape or [len(numbers) // count]
    size = math.prod(shape) * count
    corners = NODES_PER_CELL.get(kind, 0)
    expected = size + corners * counted("E", "ELEMENTS")
    if len(numbers) != expected or size == 0:
        raise InputError(
            f"{where} has {len(numbers)} numbers, where its sizes and its {count} variables need "
            f"{expected}. If the file is cut short, copy it again. Numbers need a decimal point"
        )
    packing = settings.get("F", settings.get("DATAPACKING", ""))
    if not packing and any(len(read_numbers([row])) != count for row in rows[: size // count]):
        raise InputError(
            f"{where} does not say how it is packed, and its lines are not points of {count} "
            "numbers. Add DATAPACKING=POINT or BLOCK to it. Numbers need a decimal point"
        )
    values = numbers[:size]
    columns = values.reshape(count, -1) if "BLOCK" in packing else values.reshape(-1, count).T
    nodes = numbers[size:]
    if not np.all((nodes >= 1) & (nodes <= shape[0]) & (nodes == np.round(nodes))):
        raise InputError(
            f"{where} has cells whose nodes are not numbers from 1 to {shape[0]}. Export it again"
        )
    cells = nodes.astype(np.int64).reshape(-1, corners or 1) - 1
    return Zone(list(columns), tuple(shape), cells, setting("SOLUTIONTIME"))


def as_series(zones: list[Zone], tables: list[Table]) -> Table | None:
    """Joins zones into one table with a column of times, if they are one grid at several times."""
    first, times = tables[0], [zone.time for zone in zones]
    coordinates = first.coordinates()
    if None in times or len(set(times)) < len(times) or "t" in coordinates:
        return None
    for zone, table in zip(zones, tables, strict=True):
        pairs = [(table.columns[name], first.columns[name]) for name in coordinates.values()]
        if not all(np.array_equal(a, b) for a, b in [*pairs, (zone.cells, zones[0].cells)]):
            return None
    columns = {name: np.concatenate([t.columns[name] for t in tables]) for name in first.columns}
    columns["time"] = np.repeat(np.array(times), math.prod(zones[0].shape))
    return Table(columns, first.attributes)


def write_zone(zone: Zone, table: Table, target: Target, prefix: str) -> None:
    table.shape, table.is_grid = zone.shape, zone.cells.size == 0
    apply_flags(table, target)
    if zone.cells.size:
        space = [name for letter, name in table.coordinates().items() if letter != "t"]
        if len(space) < 2:
            raise InputError("no variables are called X and Y. Give the coordinates those names")
        if len({table.attributes[name].get("units") for name in space}) > 1:
            raise InputError(f"{', '.join(space)} differ in their units. Export them in one")
        points = np.stack([table.columns.pop(name)[: zone.shape[0]] for name in space], axis=1)
        target.write(prefix + "points", points).attrs.update(table.attributes[space[0]])
        target.write(prefix + "cells", zone.cells)
    write_table(table, target, prefix)


def copy_tecplot(lines: Lines, target: Target) -> None:
    lines = [entry for entry in lines if not COMMENT.match(entry[1])]
    parts = [list(part) for _, part in itertools.groupby(lines, is_row)]
    headers = ["\n".join(line for _, line in part) for part in parts[::2]]
    names = variables(headers[0])
    if not names or len(parts) < 2:
        raise InputError("Tecplot's header has no variables, or no numbers below it. Export again")
    for part, header in zip(parts[2:-1:2], headers[1:], strict=False):
        if not re.search(r"\bZONE\b", header, re.I):
            raise InputError(
                f"line {part[0][0]} is {part[0][1][:60]!r}, which is neither numbers nor the start "
                "of a zone. Remove it"
            )
    zones = [read_zone(h, rows, len(names)) for h, rows in zip(headers, parts[1::2], strict=False)]
    tables = [named_table(names, zone.columns, []) for zone in zones]
    if len(parts) % 2:
        target.skip(f"line {parts[-1][0][0]}", f"{parts[-1][0][1][:60]!r} has no numbers below it")
    series = as_series(zones, tables)
    if series or len(zones) == 1:
        write_zone(zones[0], series or tables[0], target, "")
        return
    for k, (zone, table) in enumerate(zip(zones, tables, strict=True), 1):
        write_zone(zone, table, target, f"zone_{k}/")
    target.notes.append("the zones are not one grid at several times, so each is a group")
