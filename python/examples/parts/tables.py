"""The Markdown tables of docs/evidence.md."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from statistics import median
from typing import Any

from .results import Results

Summary = Callable[[Sequence[Any]], str]  # A summary turns the seeds' figures into one cell.


def number(value: float) -> str:
    if 1e-3 <= value < 10:
        return f"{value:#.2g}".rstrip(".")
    mantissa, exponent = f"{value:.1e}".split("e")
    return f"{mantissa}e{int(exponent)}" if value else "0"


def middle(values: Sequence[float]) -> str:
    return number(median(values))


def worst(values: Sequence[float]) -> str:
    return number(max(values))


def spread(values: Sequence[float]) -> str:
    low, high = number(min(values)), number(max(values))
    return low if low == high else f"{middle(values)} ({low}–{high})"


def tally(verdicts: Sequence[str]) -> str:
    return ", ".join(f"{count} {verdict}" for verdict, count in Counter(verdicts).most_common())


def markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(row) + " |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def by_variant(
    results: Results, columns: dict[str, tuple[str, Summary]], variants: Sequence[str] = ()
) -> str:
    """`columns` maps each title to a figure's key and its summary."""

    def row(variant: str) -> list[str]:
        cells = [(results.figures(variant, key), summary) for key, summary in columns.values()]
        name = variant[0].upper() + variant[1:]
        if refusals := results.figures(variant, "refused"):
            name += f" ({len(refusals)} refused)"
        return [name, *(summary(values) if values else "" for values, summary in cells)]

    return markdown(["Variant", *columns], map(row, variants or results.variants))
