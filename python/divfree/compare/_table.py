"""The table of models, and its forms as CSV, Markdown and LaTeX."""

import csv
import io
import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from divfree.compare._models import CHECKS, Comparison, Finding, Key, Model

# The figures that the table has at the end of the rollout.
FINAL_FIGURES: dict[Key, str] = {
    ("dry_air", "drift_pa"): "Dry air drift in Pa",
    ("dry_air", "drift_percent"): "Dry air drift in percent",
    ("water", "drift_percent"): "Water drift in percent",
    ("tracer", "drift_percent"): "Tracer drift in percent",
    ("error", "density"): "Density error",
    ("error", "flow"): "Flow error",
    ("divergence_rms",): "Rms divergence",
    ("kinetic_energy",): "Kinetic energy",
    ("enstrophy",): "Enstrophy",
}


@dataclass(frozen=True)
class Row:
    """An entry is None where the model lacks it."""

    model: Model
    samples: int
    findings: list[Finding | None]
    finals: list[float | None]


@dataclass(frozen=True)
class Table:
    checks: list[str]
    finals: list[str]
    rows: list[Row]
    at_the_end: str

    def headings(self) -> list[str]:
        return ["Model", "Verdict", "Samples", *self.checks, *self.finals]

    def caption(self) -> str:
        findings = [finding for row in self.rows for finding in row.findings if finding]
        sentences = {
            "Each check shows its relative error in the worst frame of any sample.": self.checks,
            "A value in brackets does not count towards the verdict.": any(
                not finding.is_judged() for finding in findings
            ),
            f"The other figures are medians over the samples {self.at_the_end}.": self.finals,
        }
        return " ".join(text for text, applies in sentences.items() if applies)


def final_median(comparison: Comparison, model: Model, key: Key) -> float | None:
    """A sample that is not finite counts as the largest, so that blowing up does not help."""
    if key not in model.curves:
        return None
    values = np.array([curve.values[comparison.last_frame(curve)] for curve in model.curves[key]])
    median = float(np.median(np.where(np.isfinite(values), values, np.inf)))
    return median if np.isfinite(median) else np.nan


def make_table(comparison: Comparison) -> Table:
    models = comparison.everyone()
    checks = [check for check in CHECKS if any(check in model.findings for model in models)]
    finals = [key for key in FINAL_FIGURES if any(key in model.curves for model in models)]
    rows = [
        Row(
            model,
            max(map(len, model.curves.values()), default=0),
            [model.findings.get(check) for check in checks],
            [final_median(comparison, model, key) for key in finals],
        )
        for model in models
    ]
    return Table(
        [check.capitalize() for check in checks],
        [FINAL_FIGURES[key] for key in finals],
        [row for row in rows if row.model.verdict or any(x is not None for x in row.finals)],
        comparison.at_the_end(),
    )


def short(value: float | None) -> str:
    """Three digits, as in 0.0160 or 1.90e-7."""
    if value is None:
        return ""
    if not np.isfinite(value) or value == 0:
        return "0" if value == 0 else "NaN"
    digits = f"{value:#.3g}".rstrip(".") if abs(value) >= 1e-3 else f"{value:.2e}"
    return re.sub(r"e\+?(-?)0*", r"e\1", digits)


def finding_text(finding: Finding | None, number: Callable[[float], str] = short) -> str:
    if finding is None:
        return ""
    return number(finding.value) if finding.is_judged() else f"({number(finding.value)})"


def cells(
    table: Table, text: Callable[[str], str], number: Callable[[float], str]
) -> list[list[str]]:
    """The headings and the rows, in some language's forms of text and numbers."""
    return [table.headings()] + [
        [
            text(row.model.name),
            row.model.verdict or "",
            str(row.samples),
            *(finding_text(finding, number) for finding in row.findings),
            *("" if value is None else number(value) for value in row.finals),
        ]
        for row in table.rows
    ]


def as_csv(table: Table) -> str:
    """Numbers have all their digits. An apostrophe keeps a spreadsheet from running a name."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    parts = [check + part for check in table.checks for part in ("", " floor", " verdict")]
    writer.writerow(["Model", "Verdict", "Samples", *parts, *table.finals])
    for row in table.rows:
        name = row.model.name
        checks = [(f.value, f.floor, f.verdict) if f else (None,) * 3 for f in row.findings]
        writer.writerow(
            [
                "'" + name if name.lstrip().startswith(tuple("=+-@")) else name,
                row.model.verdict,
                row.samples,
                *(part for check in checks for part in check),
                *row.finals,
            ]
        )
    return text.getvalue()


def as_markdown(table: Table) -> str:
    rows = cells(table, lambda name: re.sub(r"[\\`*_\[\]<>|$&~^]", r"\\\g<0>", name), short)
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * (width - 1) + ("-" if k < 2 else ":") for k, width in enumerate(widths)])
    lines = [f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows]
    return "\n".join([*lines, "", table.caption(), ""])


# Braces keep a [ or a * at the start of a row from being read as part of the \\ before it, and two
# dashes or quotes from becoming one sign.
LATEX_SIGNS = str.maketrans(
    {sign: "\\" + sign for sign in "#$%&_{}"}
    | {sign: "{" + sign + "}" for sign in "[]*-'`"}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


def latex_number(value: float) -> str:
    return re.sub(r"(.*\d)e(.*)", r"$\1 \\times 10^{\2}$", short(value))


def as_latex(table: Table) -> str:
    headings, *rows = (
        " & ".join(row) + r" \\"
        for row in cells(table, lambda name: name.translate(LATEX_SIGNS), latex_number)
    )
    return "\n".join(
        [
            r"% This needs \usepackage{booktabs}.",
            f"% {table.caption()}",
            rf"\begin{{tabular}}{{ll{'r' * (len(table.headings()) - 2)}}}",
            r"\toprule",
            headings,
            r"\midrule",
            *rows,
            r"\bottomrule",
            r"\end{tabular}",
            "",
        ]
    )
