"""The HTML page. It has no script, and needs no other file."""

from collections.abc import Iterator, Sequence
from html import escape
from importlib.resources import files
from itertools import groupby

from divfree.compare._charts import Chart
from divfree.compare._drawing import Pen, as_svg, pens_of
from divfree.compare._models import VERDICTS, Comparison, Finding
from divfree.compare._table import Table, finding_text, short

MOST_CHARTS_TOGETHER = 6  # Sections for so few would each be nearly empty.
# A sign tells a reader who cannot see the colour.
SIGNS = {"pass": "✓", "cannot judge": "?", "violation": "✗"}
HEAD = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">"""
FOOT = """<p class="small">
Only the conservation laws get verdicts. A floor is how large a check could
be for exact data that was sampled and stored alike. On a logarithmic axis, zero is drawn at the
lower edge. A × at the upper edge marks a time at which some sample is not finite; the line and the
band then cover the other samples. Made by divfree from reports of <code>check_mass</code>.</p>
</html>
"""


def swatch(pen: Pen) -> str:
    dashes = " ".join(str(1.5 * length) for length in pen.dashes) or "none"
    return (
        f'<svg class="swatch" viewBox="0 0 24 8" aria-hidden="true"><path d="M0 4H24" '
        f'stroke="{pen.colour}" stroke-width="3" stroke-dasharray="{dashes}"/></svg>'
    )


def finding_cell(finding: Finding | None) -> str:
    if finding is None:
        return "<td></td>"
    if not finding.is_judged():
        return f'<td title="{escape(finding.verdict)}">{finding_text(finding)}</td>'
    verdict = finding.verdict
    return (
        f'<td class="{verdict.replace(" ", "-")}" title="{verdict}; floor {short(finding.floor)}">'
        f"{finding_text(finding)} {SIGNS[verdict]}</td>"
    )


def table_lines(table: Table, comparison: Comparison) -> Iterator[str]:
    pens = dict(zip(map(id, comparison.everyone()), pens_of(comparison), strict=True))
    yield '<div class="card"><table><thead><tr><td colspan="3"></td>'
    for columns, text in (
        (table.checks, "Worst frame"),
        (table.finals, f"Median {table.at_the_end}"),
    ):
        if columns:
            yield f'<th colspan="{len(columns)}"><span>{text}</span></th>'
    yield "</tr><tr>"
    for k, heading in enumerate(table.headings()):
        yield f'<th class="left">{heading}</th>' if k < 2 else f"<th>{heading}</th>"
    yield "</tr></thead><tbody>"
    for row in table.rows:
        verdict = row.model.verdict
        badge = verdict and f'<span class="badge {verdict.replace(" ", "-")}">{verdict}</span>'
        yield f'<tr><th class="left">{swatch(pens[id(row.model)])}{escape(row.model.name)}</th>'
        yield f'<td class="left">{badge or ""}</td><td>{row.samples}</td>'
        yield from map(finding_cell, row.findings)
        yield from (f"<td>{short(value)}</td>" for value in row.finals)
        yield "</tr>"
    yield f'</tbody></table></div><p class="small">{table.caption()}</p>'


def legend_lines(comparison: Comparison) -> Iterator[str]:
    """Pointing at a name picks out its curves, and its box hides them."""
    yield "<nav>"
    for k, (model, pen) in enumerate(zip(comparison.everyone(), pens_of(comparison), strict=True)):
        yield (
            f'<label id="key-{k}"><input type="checkbox" checked>{swatch(pen)}'
            f"{escape(model.name)}</label>"
        )
    yield '<span class="small">Line: median. Band: range of samples. Dots: floor.</span></nav>'


def legend_style(count: int) -> str:
    return "".join(
        f"body:has(#key-{k}:hover) .model-{k} {{ opacity: 1; }}\n"
        f"body:has(#key-{k} :not(:checked)[type]) .model-{k} {{ display: none; }}\n"
        for k in range(count)
    )


def section_lines(heading: str, charts: Sequence[Chart], comparison: Comparison) -> Iterator[str]:
    yield f'<h2>{heading}</h2><div class="charts">'
    for chart in charts:
        if not chart.is_zero():
            yield (
                f"<figure><figcaption><b>{escape(chart.title)}</b>"
                f'<span class="small">{chart.meaning}</span></figcaption>'
                f"{as_svg(chart, comparison)}</figure>"
            )
    yield "</div>"
    if zeros := [escape(chart.title) for chart in charts if chart.is_zero()]:
        yield f'<p class="small">Zero in every frame: {"; ".join(zeros)}.</p>'


def summary(comparison: Comparison) -> str:
    verdicts = [model.verdict for model in comparison.models]
    counts = [
        f"{verdict}: {verdicts.count(verdict)}" for verdict in VERDICTS if verdict in verdicts
    ]
    return f"{len(verdicts)} model{'s' * (len(verdicts) > 1)} · {' · '.join(counts)}"


def as_page(comparison: Comparison, table: Table, charts: Sequence[Chart], title: str) -> str:
    style = files("divfree.compare").joinpath("page.css").read_text("utf-8")
    lines = [
        HEAD,
        f"<title>{escape(title)}</title>",
        f"<style>\n{style}{legend_style(len(comparison.everyone()))}</style>",
        f"<h1>{escape(title)}</h1><p>{summary(comparison)}</p>",
        *(f'<p class="caution">{note}</p>' for note in comparison.notes),
        *table_lines(table, comparison),
        *legend_lines(comparison),
    ]
    has_sections = len(charts) > MOST_CHARTS_TOGETHER
    for heading, some in groupby(
        charts, lambda chart: chart.section if has_sections else "Figures"
    ):
        lines += section_lines(heading, list(some), comparison)
    notes = [
        f"<li><b>{escape(model.name)}</b>: {escape(note)}</li>"
        for model in comparison.models
        for note in model.notes
    ]
    if notes:
        lines += ["<h2>Notes of the checks</h2><ul>", *notes, "</ul>"]
    return "\n".join([*lines, FOOT])
