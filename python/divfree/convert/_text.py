"""Reads columns of numbers that are separated by spaces, tabs, commas or semicolons.

The functions here pass lines around as pairs of the line's number and its text. A delimiter of None
stands for any white space.
"""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from divfree._arrays import Array
from divfree._errors import InputError
from divfree.convert._target import Target

# A spreadsheet's #N/A or #DIV/0! starts a damaged row, not a comment.
COMMENT = re.compile(r"\s*(%|#(?!N/A|[A-Z/0]+[!?]))")
NUMBER = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan|inf(inity)?)", re.I | re.A)
REMEDY = (
    "Give every row a number for each column, with a decimal point and nan for a missing value, "
    "and start other lines with #"
)
# DeepXDE writes this header. Each name stands for any number of columns, or for none, so these are
# not the names of columns even if there happen to be three.
BLOCKS = ["x", "y_true", "y_pred"]


def fields(line: str, delimiter: str | None) -> list[str]:
    text = line.strip().replace("\t", " ") if delimiter is None else line
    cells = next(csv.reader([text], delimiter=delimiter or " ", skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def first_row(lines: list[tuple[int, str]]) -> tuple[int, str | None]:
    """Finds the first line that holds only numbers. Returns its index and its delimiter."""
    for place, (_, line) in enumerate(lines):
        for delimiter in [*(mark for mark in "\t,;" if mark in line), None]:
            if all(map(NUMBER.fullmatch, fields(line, delimiter))):
                return place, delimiter
    example = f"; line {lines[-1][0]} is {lines[-1][1][:60]!r}" if lines else ""
    raise InputError(f"no line is a row of numbers{example}. {REMEDY}")


def read_rows(lines: list[tuple[int, str]], delimiter: str | None) -> Array:
    current = lines[0]

    def rows() -> Iterator[str]:
        nonlocal current
        for current in lines:
            if not COMMENT.match(current[1]):
                yield current[1]

    try:
        return np.loadtxt(rows(), delimiter=delimiter, comments=None, quotechar='"', ndmin=2)
    except ValueError:
        raise InputError(
            f"line {current[0]} is {current[1][:60]!r}, which is no row of numbers like line "
            f"{lines[0][0]}. {REMEDY}"
        ) from None


def find_header(
    lines: list[tuple[int, str]], delimiter: str | None, count: int
) -> tuple[int, list[str]] | None:
    """Finds the line above the rows that names each column, and returns its number and the names.

    A plain line is preferred to a comment. If several lines qualify, none is taken.
    """
    found: dict[bool, list[tuple[int, list[str]]]] = {False: [], True: []}
    for number, line in lines:
        is_comment = bool(COMMENT.match(line))
        text = line.lstrip("#% ")
        names = fields(text, "," if delimiter is None and "," in text else delimiter)
        numeric = [bool(NUMBER.fullmatch(name)) for name in names]
        is_last = number == lines[-1][0]
        if not is_comment and (
            re.match(r'"?[-+.]*\d', text)
            or (len(names) == count and any(numeric))
            or (len(names) != count and is_last and not found[False])
        ):
            raise InputError(
                f"line {number} is {line[:60]!r}, which is neither {count} numbers like the rows "
                f"below it nor {count} names. {REMEDY}"
            )
        if len(names) == count and all(names[1:]) and not any(numeric) and names[:3] != BLOCKS:
            found[is_comment].append((number, names))
    headers = found[False] or found[True]
    return headers[0] if len(headers) == 1 else None


def copy_text(source: Path, target: Target) -> None:
    try:
        text = source.read_text(encoding="utf-8-sig")
        lines = [(k, line) for k, line in enumerate(text.split("\n"), 1) if line.strip(" \t,;")]
        if all(line.endswith((",", ";")) or COMMENT.match(line) for _, line in lines):
            lines = [(k, re.sub("[,;]$", "", line)) for k, line in lines]
        start, delimiter = first_row(lines)
    except (UnicodeDecodeError, csv.Error):
        raise InputError(
            "the bytes are not those of .npz, .npy, MATLAB v5, classic netCDF or UTF-8 text. Save "
            "the arrays as one of these"
        ) from None
    table = read_rows(lines[start:], delimiter)
    count = table.shape[1]
    header = find_header(lines[:start], delimiter, count)
    if start == 0 and count > 1 and lines[0][1] == ",".join(map(str, range(count))):
        raise InputError(
            f"line {lines[0][0]} may be a row, or the numbers that pandas gives columns. Start it "
            "with #, or put a line of names above it"
        )
    # In HDF5, a slash in a name would make a group.
    names = [
        name.replace("/", "_") or f"column{k}" for k, name in enumerate(header[1] if header else [])
    ]
    if header and len(set(names)) == count:
        for name, column in zip(names, table.T, strict=True):
            target.write(name, column)
    else:
        header = None
        target.write("columns", table)
    for number, line in lines[:start]:
        if not header or number != header[0]:
            target.skip(f"line {number}", f"{line[:60]!r} is not taken for the columns' names")
