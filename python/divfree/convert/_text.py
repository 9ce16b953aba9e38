"""Reads a table of text: finds its rows, and above them the names and units of its columns."""

import csv
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from divfree._arrays import Array
from divfree._errors import InputError
from divfree.convert._columns import apply_flags, are_units, named_table
from divfree.convert._rows import COMMENT, NUMBER, REMEDY, Lines, fields, find_rows, read_columns
from divfree.convert._table import Table, write_table
from divfree.convert._target import Target
from divfree.convert._tecplot import copy_tecplot, is_tecplot

# DeepXDE writes this header. Each name stands for any number of columns, or for none, so these are
# not the names of columns even if there happen to be three.
BLOCKS = ["x", "y_true", "y_pred"]
# The names by which the programs know Athena's columns, with {} for x, y or z.
ATHENA = {"d": "density", "M#": "momentum_{}", "V#": "velocity_{}", "B#c": "magnetic_field_{}"}


class Header(NamedTuple):
    numbers: list[int]  # Of the lines that it was read from.
    names: list[str]
    units: list[str]


def headings(line: str, delimiter: str | None, count: int) -> list[str]:
    """Splits a line above the rows, which need not have their delimiter."""
    text = re.sub(r"^\s*(#+|%+) *", "", line)
    ways = [fields(text, mark) for mark in (delimiter, ",", "\t") if mark and mark in text]
    if ways and (len(ways[0]) == count or delimiter):
        return next((names for names in ways if len(names) == count), ways[0])
    words = fields(text, None)
    # In "x [mm] y [mm]", a space does not end the heading.
    joined = re.findall(r"\[.*?\]|\(.*?\)|\S+(?:\s+(?:\[.*?\]|\(.*?\)))?", text)
    return joined if len(words) != count and len(joined) == count else words


def find_header(lines: Lines, delimiter: str | None, count: int) -> Header | None:
    """Finds the line above the rows that names each column, and any line of units below it.

    A plain line is preferred to a comment. If several lines qualify, none is taken.
    """
    found: dict[bool, list[Header]] = {False: [], True: []}
    latest = None
    for number, line in lines:
        is_comment = bool(COMMENT.match(line))
        names = headings(line, delimiter, count)
        numeric = [bool(NUMBER.fullmatch(name)) for name in names]
        is_last = number == lines[-1][0]
        if latest and not latest.units and len(names) == count and are_units(names):
            latest.numbers.append(number)
            latest.units.extend(names)
        elif not is_comment and (
            re.match(r'\s*"?[-+.]*\d', line)
            or (len(names) == count and any(numeric))
            or (len(names) != count and is_last and not found[False] and delimiter == ",")
        ):
            raise InputError(
                f"line {number} is {line[:60]!r}, which is neither {count} numbers like the rows "
                f"below it nor {count} names. {REMEDY}"
            )
        elif len(names) == count and all(names[1:]) and not any(numeric) and names[:3] != BLOCKS:
            latest = Header([number], names, [])
            found[is_comment].append(latest)
    headers = found[False] or found[True]
    # Units, or the names x and y, show which of several lines is meant.
    if len(headers) > 1:
        headers = [h for h in headers if h.units or {"x", "y"} <= set(map(str.lower, h.names))]
    return headers[0] if len(headers) == 1 and len(set(headers[0].names)) == count else None


def davis_table(preamble: str, columns: list[Array], target: Target) -> Table | None:
    """DaVis's header has units but no names, and a vector that it has rejected is exactly 0."""
    if not re.match(r"#DaVis .*vector", preamble) or len(columns) not in (4, 6):
        return None
    size = len(columns) // 2
    units = re.findall(r'"[^"]*" +"([^"]*)"', preamble)
    units = units[:1] * size + units[-1:] * size
    table = named_table([*"xyz"[:size], *"uvw"[:size]], columns, units)
    apply_flags(table, target, np.any(columns[size:], axis=0))
    return table


def athena_table(preamble: str, columns: list[Array], target: Target) -> Table | None:
    """Athena's header numbers the columns, as in [3]=x1. It does not name the geometry."""
    names = re.findall(r"\[\d+\]=(\S+)", preamble)
    if len(names) != len(columns) or names[0] != "i-zone":
        return None
    table = named_table(names, columns, [])
    table.is_grid = True
    for digit, letter in zip("123", "xyz", strict=True):
        if f"x{digit}" not in names:
            continue  # Nothing varies along a missing axis, so its component adds no divergence.
        table.attributes[f"x{digit}"]["axis"] = letter.upper()
        for name, usual in ATHENA.items():
            table.attributes[name.replace("#", digit)]["standard_name"] = usual.format(letter)
    if time := re.search(r"Time= *(-?\d+\.?\d*(e[-+]\d+)?)", preamble):
        table.columns["time"] = np.full(len(columns[0]), float(time[1]))
    target.notes.append("x1, x2 and x3 are taken for x, y and z, as in a Cartesian run")
    return table


def copy_unnamed(columns: list[Array], target: Target) -> None:
    """Writes the numbers as one table, and each column of text by itself."""
    target.write("columns", np.stack([c for c in columns if c.dtype.kind == "f"], axis=1))
    for k, column in enumerate(columns):
        if column.dtype.kind != "f":
            target.write(f"column{k}", column)


def copy_lines(lines: Lines, target: Target) -> None:
    if all(line.endswith((",", ";", "\t")) or COMMENT.match(line) for _, line in lines[1:]):
        lines = [(k, re.sub("[,;\t]$", "", line)) for k, line in lines]
    start, form = find_rows(lines)
    columns = read_columns(lines[start:], form)
    count = len(columns)
    if start == 0 and count > 1 and lines[0][1] == ",".join(map(str, range(count))):
        raise InputError(
            f"line {lines[0][0]} may be a row, or the numbers that pandas gives columns. Start it "
            "with #, or put a line of names above it"
        )
    header = find_header(lines[:start], form.delimiter, count)
    preamble = "\n".join(line for _, line in lines[:start])
    table = davis_table(preamble, columns, target) or athena_table(preamble, columns, target)
    if table:
        write_table(table, target)
        return
    if header:
        table = named_table(header.names, columns, header.units)
        if length := re.search(r"^% Length unit: +(\S+)", preamble, re.M):  # COMSOL writes this.
            for name in table.columns.keys() & set("xyzXYZ"):
                table.attributes[name].setdefault("units", length[1])
        apply_flags(table, target)
        write_table(table, target)
    else:
        copy_unnamed(columns, target)
    for number, line in lines[:start]:
        if not header or number not in header.numbers:
            target.skip(f"line {number}", f"{line[:60]!r} is not taken for the columns' names")


def copy_text(source: Path, target: Target) -> None:
    try:
        text = source.read_text(encoding="utf-8-sig")
        if "\0" in text:
            raise UnicodeError
        lines = [(k, line) for k, line in enumerate(text.split("\n"), 1) if line.strip(" \t,;")]
        (copy_tecplot if is_tecplot(lines) else copy_lines)(lines, target)
    except (UnicodeError, csv.Error):
        raise InputError(
            "the bytes are not those of UTF-8 text, or of another known format. Save text as "
            "UTF-8, and arrays as .npz"
        ) from None
