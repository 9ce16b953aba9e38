"""Reads the reports of check_mass, and gathers those of one name into a model."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from divfree._arrays import Array
from divfree._errors import InputError

Key: TypeAlias = tuple[str, ...]  # The levels of a figure's key under "frames".
VERDICTS = ("pass", "cannot judge", "violation")  # They rise in gravity.
CHECKS = ("drift", "budget", "continuity", "residual", "divergence")
SPECTRUM, SHELL_WIDTH = ("spectrum",), ("shell_width",)


@dataclass(frozen=True)
class Curve:
    """One sample of one figure. A spectrum has a row of values at each time."""

    times: Array
    values: Array


@dataclass(frozen=True)
class Finding:
    """A check in its worst frame."""

    value: float
    floor: float
    tolerance: float
    verdict: str
    """One of VERDICTS, or why the check was not judged."""

    def is_judged(self) -> bool:
        return self.verdict in VERDICTS

    def gravity(self) -> tuple[int, float]:
        rank = VERDICTS.index(self.verdict) if self.is_judged() else -1
        return rank, np.inf if np.isnan(self.value) else self.value


@dataclass
class Model:
    """A prediction, or a reference, which has figures but no verdict."""

    name: str
    curves: dict[Key, list[Curve]] = field(default_factory=dict)
    verdict: str | None = None
    findings: dict[str, Finding] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


@dataclass
class Comparison:
    models: list[Model]
    references: list[Model]
    """Each distinct reference, once."""
    time_label: str
    common_end: float | None
    """The last time that all samples reach, unless some start after it."""
    notes: list[str]

    def everyone(self) -> list[Model]:
        return [*self.models, *self.references]

    def last_frame(self, curve: Curve) -> int:
        """The frame in which a sample's end is compared with the others'."""
        end = curve.times[-1] if self.common_end is None else self.common_end
        return int(np.argmin(np.abs(curve.times - end)))

    def at_the_end(self) -> str:
        if self.common_end is None:
            return "in the last frame"
        return f"at {self.time_label} {self.common_end:.6g}"


def printable(text: str) -> str:
    """Replaces what no page, table or picture could hold, such as control characters."""
    return "".join(c if c.isprintable() else " " if c.isspace() else "\ufffd" for c in text)


def read_report(path: Path) -> Mapping[str, Any]:
    remedy = "Give a file that check_mass wrote with --report"
    try:
        with path.open("rb") as file:
            # An HDF5 file that was given by mistake may be far too large to read.
            start = file.read(1024)
            report = json.loads(start + file.read()) if b"{" in start[:16] else None
    except OSError as error:
        raise InputError(f"cannot open '{path}': {error.strerror}. Check the path") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"'{path}' is not whole JSON: {error}. {remedy}") from None
    if not isinstance(report, dict) or "program" not in report:
        raise InputError(f"'{path}' is no report of divfree. {remedy}")
    if report["program"] != "check_mass":
        raise InputError(f"'{path}' is a report of {report['program']!r}. {remedy}")
    if report.get("verdict") not in VERDICTS:
        raise InputError(f"'{path}' has no verdict, as after a dry run or an error. {remedy}")
    return report


def columns_of(node: Mapping[str, Any], key: Key = ()) -> Iterator[tuple[Key, Sequence[Any]]]:
    for name, child in node.items():
        if isinstance(child, dict):
            yield from columns_of(child, (*key, printable(name)))
        else:
            yield (*key, printable(name)), child


def numbers(column: Sequence[Any]) -> Array:
    """JSON has null for a number that is not finite. Rows of a spectrum are padded with zeros."""
    if not isinstance(column[0], list):
        return np.array(column, float)
    longest = max(map(len, column))
    return np.array([row + [0] * (longest - len(row)) for row in column], float)


def curves_of(frames: Mapping[str, Any]) -> Iterator[tuple[Key, list[Curve]]]:
    times = numbers(frames["time"])
    if not np.isfinite(times).all():
        raise ValueError("a time is not finite")
    rows_of: dict[tuple[str, int], list[int]] = {}
    groups = frames.get("group", ["/"] * len(times))
    for row in np.argsort(times, kind="stable"):
        rows_of.setdefault((groups[row], frames["sample"][row]), []).append(row)
    for key, column in columns_of(frames):
        if key[0] in ("group", "case", "sample", "frame", "time"):
            continue
        values = numbers(column)
        if len(values) != len(times) or values.ndim != (2 if key[-1:] == SPECTRUM else 1):
            raise ValueError(f"{'.'.join(key)} does not have an entry for each frame")
        yield key, [Curve(times[rows], values[rows]) for _, rows in sorted(rows_of.items())]


def add_report(report: Mapping[str, Any], model: Model) -> Model:
    """Adds samples to a model, whose worst verdict stands. Returns the report's reference."""
    figures = dict(curves_of(report["frames"]))
    reference = Model(f"Reference of {model.name}")
    for key, curves in figures.items():
        if key[0] == "reference":
            reference.curves[key[1:]] = curves
        else:
            model.curves.setdefault(key, []).extend(curves)
    if SPECTRUM in reference.curves:
        reference.curves[SHELL_WIDTH] = figures[SHELL_WIDTH]
    model.verdict = max(report["verdict"], model.verdict or "pass", key=VERDICTS.index)
    for check in CHECKS:
        if "verdict" not in (entry := report.get(check, {})):
            continue
        value, floor = numbers([entry["value"], entry.get("floor")]).tolist()
        if entry["verdict"] == "violation" and None in report["frames"].get(check, []):
            value = np.nan  # That is worse than the largest finite value.
        found = Finding(value, floor, float(report["tolerance"]), printable(entry["verdict"]))
        model.findings[check] = max(found, model.findings.get(check, found), key=Finding.gravity)
    model.notes += [note for note in map(printable, report["notes"]) if note not in model.notes]
    return reference


def broken_samples(model: Model) -> int:
    """How many samples have a mass or an energy that is not finite at some time."""
    return max(
        sum(not np.isfinite(curve.values).all() for curve in model.curves.get(key, []))
        for key in [("mass",), ("kinetic_energy",)]
    )


def agree(first: Curve, second: Curve) -> bool:
    _, here, there = np.intersect1d(first.times, second.times, return_indices=True)
    return here.size > 0 and np.allclose(
        first.values[here], second.values[there], rtol=1e-6, atol=0, equal_nan=True
    )


def is_same_truth(first: Model, second: Model) -> bool:
    """Mass and energy tell, since other figures may be all rounding."""
    keys = {("mass",), ("kinetic_energy",)} & first.curves.keys() & second.curves.keys()
    return all(
        len(first.curves[key]) == len(second.curves[key])
        and all(map(agree, first.curves[key], second.curves[key]))
        for key in keys
    )


def distinct(references: Sequence[Model]) -> list[Model]:
    """Joins the references that are the same truth, keeping the longest curves of each figure."""
    kept: list[Model] = []
    for reference in references:
        same = next((other for other in kept if is_same_truth(other, reference)), None)
        if same is None:
            kept.append(reference)
            continue
        for key, curves in reference.curves.items():
            both = (same.curves.get(key, []), curves)
            same.curves[key] = max(both, key=lambda some: sum(len(c.times) for c in some))
    return kept


def pooled(references: Sequence[Model]) -> Model:
    """One model's reference, with the samples of each distinct truth among its reports."""
    pool = Model(references[0].name)
    for reference in distinct(references):
        for key, curves in reference.curves.items():
            pool.curves.setdefault(key, []).extend(curves)
    return pool


def default_names(paths: Sequence[Path]) -> list[str]:
    stems = [path.stem for path in paths]
    return [path.stem if stems.count(path.stem) == 1 else str(path) for path in paths]


def load(paths: Sequence[Path], names: Sequence[str] | None) -> Comparison:
    if not paths:
        raise InputError("there is nothing to compare. Give reports of check_mass")
    if names and len(names) != len(paths):
        raise InputError(
            f"there are {len(paths)} reports and {len(names)} names. Give one name for each report"
        )
    by_name: dict[str, Model] = {}
    truths: dict[str, list[Model]] = {}
    knows_times: set[bool] = set()
    for path, name in zip(paths, map(printable, names or default_names(paths)), strict=True):
        report = read_report(path)
        model = by_name.setdefault(name, Model(name))
        try:
            if (reference := add_report(report, model)).curves:
                truths.setdefault(name, []).append(reference)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise InputError(
                f"'{path}' is a damaged report ({type(error).__name__}: {error}). Run check_mass "
                "again"
            ) from None
        knows_times.add(bool(report.get("times_known", True)))

    models = list(by_name.values())
    references = distinct([pooled(some) for some in truths.values()])
    if len(references) == 1:
        references[0].name = "Reference"
    spans = [c.times[[0, -1]] for m in models for curves in m.curves.values() for c in curves]
    if not spans:
        raise InputError("the reports have no figures. Run check_mass again")
    latest_start, end = max(span[0] for span in spans), min(span[1] for span in spans)
    cautions = {
        "The models were checked against different references.": len(references) > 1,
        "The models were judged with different tolerances.": any(
            len({m.findings[check].tolerance for m in models if check in m.findings}) > 1
            for check in CHECKS
        ),
        "Some reports have times, and others only number their frames.": len(knows_times) > 1,
    }
    for model in models:
        if broken := broken_samples(model):
            model.notes.append(f"values that are not finite spoil {broken} of its samples")
    return Comparison(
        models,
        references,
        time_label="time" if True in knows_times else "frame",
        common_end=float(end) if latest_start <= end else None,
        notes=[text for text, applies in cautions.items() if applies],
    )
