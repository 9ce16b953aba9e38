"""Reads rows of numbers, and of text, whose fields are separated in any of the usual ways.

Lines are passed around as pairs of the line's number and its text. A delimiter of None stands for
any white space.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from divfree._arrays import Array
from divfree._errors import InputError

Lines = list[tuple[int, str]]

# A spreadsheet's #N/A or #DIV/0! starts a damaged row, not a comment.
COMMENT = re.compile(r"\s*(%|#(?!N/A|[A-Z/0]+[!?]))")
NUMBER = re.compile(r"[-+−]?((\d+\.?|\d*[.,]\d+)([ed][-+−]?\d+)?|nan|inf(inity)?)", re.I | re.A)
MISSING = re.compile(r"|-+|\?|\*+|n/?a|null|none|#N/A|#[A-Z/0]+[!?]", re.I)
THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2},\d{3}")
# Fortran writes exponents with a D.
SPELLINGS = str.maketrans("dD−", "ee-")
REMEDY = (
    "Give every row a number for each column, with nan for a missing value, and start other lines "
    "with #"
)


class Form(NamedTuple):
    """What the rows look like."""

    delimiter: str | None
    is_number: tuple[bool, ...]


def fields(line: str, delimiter: str | None) -> list[str]:
    text = line.strip().replace("\t", " ") if delimiter is None else line
    cells = next(csv.reader([text], delimiter=delimiter or " ", skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def number_places(line: str, delimiter: str | None) -> tuple[bool, ...]:
    return tuple(bool(NUMBER.fullmatch(cell)) for cell in fields(line, delimiter))


def form_of(line: str) -> Form | None:
    """Takes the delimiter that makes most of a line numbers. A missing value stands for one."""
    marks = [*(mark for mark in "\t;|," if mark in line), None]
    delimiter = max(marks, key=lambda mark: float(np.mean(number_places(line, mark))))
    if not any(number_places(line, delimiter)):
        return None
    cells = fields(line, delimiter)
    return Form(delimiter, tuple(bool(NUMBER.fullmatch(c) or MISSING.fullmatch(c)) for c in cells))


def find_rows(lines: Lines) -> tuple[int, Form]:
    """Returns the index of the first row, and the form that most of the last lines have."""
    last = [line for _, line in lines[-200:] if not COMMENT.match(line)]
    forms = Counter(filter(None, map(form_of, last or [line for _, line in lines[:200]])))
    if forms:
        form = max(forms, key=lambda form: (forms[form], float(np.mean(form.is_number))))
        for place, (_, line) in enumerate(lines):
            if not COMMENT.match(line) and number_places(line, form.delimiter) == form.is_number:
                return place, form
    example = f"; line {lines[-1][0]} is {lines[-1][1][:60]!r}" if lines else ""
    raise InputError(f"no line is a row of numbers{example}. {REMEDY}")


def require_decimal_commas(lines: Lines, form: Form) -> None:
    """Refuses numbers whose commas could separate thousands."""
    numbers = [
        (number, cell)
        for number, line in lines
        if "," in line or "." in line
        for cell, is_number in zip(fields(line, form.delimiter), form.is_number, strict=False)
        if is_number
    ]
    commas = [entry for entry in numbers if "," in entry[1]]
    points = [entry for entry in numbers if "." in entry[1]]
    if commas and (points or all(THOUSANDS.fullmatch(cell) for _, cell in commas)):
        seen = " and ".join(f"line {k} has {cell!r}" for k, cell in commas[:1] + points[:1])
        raise InputError(
            f"{seen}, so a mark may separate decimals or thousands. Save all numbers with a "
            "decimal point, and with no mark for thousands"
        )


def read_columns(lines: Lines, form: Form) -> list[Array]:
    lines = [entry for entry in lines if not COMMENT.match(entry[1])]
    has_commas = form.delimiter != "," and any("," in line for _, line in lines)
    if has_commas:
        require_decimal_commas(lines, form)
    spellings = SPELLINGS | (str.maketrans(",", ".") if has_commas else {})
    current = lines[0]

    def rows() -> Iterator[str]:
        nonlocal current
        for current in lines:
            if current[1].count('"') % 2:
                raise ValueError  # NumPy would join the next lines to this one.
            yield current[1].translate(spellings)

    types = [(f"f{k}", float if is_number else "U1") for k, is_number in enumerate(form.is_number)]
    try:
        table = np.loadtxt(rows(), types, None, form.delimiter, quotechar='"', ndmin=1)
    except ValueError:
        raise InputError(
            f"line {current[0]} is {current[1][:60]!r}, which is no row of numbers like line "
            f"{lines[0][0]}. {REMEDY}"
        ) from None
    return [
        table[f"f{k}"] if is_number else read_text(lines, form.delimiter, k)
        for k, is_number in enumerate(form.is_number)
    ]


def read_text(lines: Lines, delimiter: str | None, column: int) -> Array:
    """Reads a column of text. One that also has numbers is taken for damaged numbers."""
    cells = [fields(line, delimiter)[column] for _, line in lines]
    for (number, _), cell in zip(lines, cells, strict=True):
        if NUMBER.fullmatch(cell):
            raise InputError(
                f"line {lines[0][0]} has {cells[0]!r} where line {number} has the number {cell}. "
                f"{REMEDY}"
            )
    return np.array(cells)
