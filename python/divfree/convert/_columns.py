"""What the names of a table's columns say: their units, and which rows hold valid vectors."""

import re
from datetime import UTC, datetime

import numpy as np

from divfree._arrays import Array
from divfree._errors import InputError
from divfree.convert._table import AXES, Table
from divfree.convert._target import Target

# This only tells a unit from a name. The programs do the converting.
SYMBOL = (
    r"([nuµμmcdhkMG]?(m|s|g|Pa|bar|T|N|J|W|A|Hz)|K|°C?|%|h|d|ft|in|rad|px"
    r"|(?i:(micro|milli|centi|kilo)?(met(er|re)|second)|sec|min|hour|day|deg|pixel|frame)s?)"
    r"((\^|\*\*)?-?\d|[²³]|⁻¹)?"
)
UNIT = re.compile(rf"({SYMBOL}|1(?=/))([ ./*·]{SYMBOL})*")
NO_UNIT = ("", "-", "1")
COMPONENT = re.compile(r"(velocity.?)?[uvw]|(u|v|velocity).?[xyz]", re.I)
OPENPIV = ["x", "y", "u", "v", "flags", "mask"]


def bare(unit: str) -> str:
    """A unit without the brackets round it."""
    return unit[1:-1].strip() if unit[:1] + unit[-1:] in ("[]", "()") else unit


def are_units(fields: list[str]) -> bool:
    """Whether a line lists units. It may have some that are not known here."""
    units = [bare(field) for field in fields if bare(field) not in NO_UNIT]
    return 2 * sum(bool(UNIT.fullmatch(unit)) for unit in units) > len(units)


def split_unit(heading: str) -> tuple[str, str]:
    """Splits 'x [mm]', 'x (mm)', 'x mm', 'x/mm' or 'x in mm', but not 'u[0]' or 'u(x,t)'."""
    if found := re.fullmatch(r"(.+?)\s*\[(\D.*|1/.+)\]", heading):
        return found[1], found[2].strip()
    for pattern in r"(.+?)\s*\((.+)\)", r"(.+?)(?: in | / |, | )(.+)", r"(.+?)/(\S\S+|m|s)":
        if (found := re.fullmatch(pattern, heading)) and UNIT.fullmatch(bare(found[2])):
            return found[1], bare(found[2])
    return heading, ""


def as_seconds(column: Array) -> tuple[Array, str] | None:
    """Turns dates in ISO 8601 into seconds since the first one's midnight, in UTC."""
    texts, places = np.unique(column, return_inverse=True)
    try:
        dates = [datetime.fromisoformat(text) for text in texts]
        dates = [d.astimezone(UTC).replace(tzinfo=None) if d.tzinfo else d for d in dates]
    except (ValueError, OverflowError):
        return None
    start = min(dates).replace(hour=0, minute=0, second=0, microsecond=0)
    seconds = np.array([(date - start).total_seconds() for date in dates])
    return seconds[places], f"seconds since {start}"


def named_table(headings: list[str], columns: list[Array], units: list[str]) -> Table:
    """`units` may be empty. A heading keeps its unit if that tells it from another."""
    table = Table()
    names, own_units = zip(*map(split_unit, headings), strict=True)
    for k, column in enumerate(columns):
        name = names[k] if names.count(names[k]) == 1 else headings[k]
        name = name.replace("/", "_") or f"column{k}"  # In HDF5, a slash would make a group.
        if name in table.columns:
            raise InputError(f"two columns are called {name!r}. Rename one")
        unit = (bare(units[k]) if units else "") or own_units[k]
        is_time = column.dtype.kind == "U" and re.fullmatch(AXES["t"], name)
        if is_time and (dated := as_seconds(column)):
            column, unit = dated
        table.columns[name] = column
        if unit not in NO_UNIT:
            table.attributes[name]["units"] = unit
    return table


def apply_flags(table: Table, target: Target, valid: Array | None = None) -> None:
    """Turns a PIV program's flags, or else `valid`, into the dataset mask that the programs use.

    The vectors that are not valid become NaN, so that no command can take them for measurements.
    """
    columns = table.columns
    for name, column in columns.items():
        if name.lower() in ("chc", "isvalid"):
            valid = column > 0 if column.dtype.kind == "f" else np.char.lower(column) == "true"
    if list(columns)[: len(OPENPIV)] == OPENPIV:
        columns["image_mask"] = columns.pop("mask")
        valid = (columns["flags"] == 0) & (columns["image_mask"] == 0)
    if valid is None:
        return
    if "mask" in columns:
        raise InputError("there is a column 'mask' beside the vectors' flags. Rename or remove one")
    for name in filter(COMPONENT.fullmatch, columns):
        if columns[name].dtype.kind != "f":
            raise InputError(f"the component {name!r} holds text. Give it a number in each row")
        columns[name] = np.where(valid, columns[name], np.nan)
    columns["mask"] = valid
    table.is_grid = True
    if not valid.all():
        target.notes.append(
            f"{np.count_nonzero(~valid)} of {valid.size} vectors are marked as not valid. They "
            "have become NaN, and 0 in mask"
        )
