"""Compares models by the reports that check_mass wrote for them.

It reads only the reports, so it works without the compiled extension. Tables need only NumPy, and
the page and the pictures need matplotlib.
"""

import re
import tempfile
from collections.abc import Sequence
from importlib.util import find_spec
from os import PathLike
from pathlib import Path

from divfree._errors import InputError
from divfree.compare._charts import Chart, charts_of
from divfree.compare._models import load, printable
from divfree.compare._table import as_csv, as_latex, as_markdown, make_table

__all__ = ["compare"]

TABLE_FORMS = {".csv": as_csv, ".md": as_markdown, ".tex": as_latex}
PICTURE_FORMATS = ("pdf", "png")
DEFAULT_TITLE = "Comparison of models"


def picture_paths(charts: Sequence[Chart], folder: Path, file_format: str) -> dict[Path, Chart]:
    """Names each chart's file after its key, which may hold any text as the name of a side."""
    paths: dict[Path, Chart] = {}
    for chart in charts:
        stem = re.sub(r"[^a-z0-9+-]", "_", "_".join(chart.key).lower())[:100]
        while (path := folder / f"{stem}.{file_format}") in paths:
            stem += "_"
        paths[path] = chart
    return paths


def require_writable(path: Path, reports: Sequence[Path], overwrite: bool) -> None:
    if path.is_dir():
        raise InputError(f"the output '{path}' is a folder. Name a file")
    if path.exists() and any(map(path.samefile, reports)):
        raise InputError(f"the output '{path}' is one of the reports. Name another")
    if path.exists() and not overwrite:
        raise InputError(f"'{path}' exists. Pass --overwrite, or name another")


def write_whole(path: Path, content: bytes) -> None:
    with tempfile.TemporaryDirectory(prefix=".compare", dir=path.parent) as folder:
        partial = Path(folder, "partial")
        partial.write_bytes(content)
        partial.replace(path)


def compare(
    reports: Sequence[str | PathLike[str]],
    outputs: Sequence[str | PathLike[str]] = (),
    *,
    names: Sequence[str] | None = None,
    title: str = DEFAULT_TITLE,
    figures: str | PathLike[str] | None = None,
    format: str = "pdf",
    overwrite: bool = False,
) -> str:
    """Writes each output in the form that its suffix names, and returns the table as Markdown.

    `names` has one for each report, and reports of one name are one model. The folder `figures`
    gets a picture of each chart. No file is written until all have been made.
    """
    sources, targets = [Path(path) for path in reports], [Path(path) for path in outputs]
    for path in targets:
        if path.suffix.lower() not in (".html", *TABLE_FORMS):
            raise InputError(
                f"the output '{path}' does not end in .html, .csv, .md or .tex. Rename it, or for "
                "pictures pass --figures FOLDER"
            )
        if not path.parent.is_dir():
            raise InputError(f"the folder of the output '{path}' does not exist. Create it")
    if format not in PICTURE_FORMATS:
        raise InputError(f"the format {format!r} is not known. Give pdf or png")
    if figures is not None and Path(figures).exists() and not Path(figures).is_dir():
        raise InputError(f"--figures '{figures}' is a file. Name a folder")

    comparison = load(sources, names)
    table, charts = make_table(comparison), charts_of(comparison)
    pictures = {} if figures is None else picture_paths(charts, Path(figures), format)
    for path in (*targets, *pictures):
        require_writable(path, sources, overwrite)
    contents = {
        path: TABLE_FORMS[path.suffix.lower()](table).encode()
        for path in targets
        if path.suffix.lower() in TABLE_FORMS
    }
    pages = [path for path in targets if path not in contents]
    if pages or pictures:
        if find_spec("matplotlib") is None:
            raise InputError("drawing needs matplotlib. Run pip install matplotlib")
        from divfree.compare._drawing import as_picture
        from divfree.compare._page import as_page

        for path in pages:
            contents[path] = as_page(comparison, table, charts, printable(title)).encode()
        for path, chart in pictures.items():
            contents[path] = as_picture(chart, comparison, format)

    if figures is not None:
        Path(figures).mkdir(parents=True, exist_ok=True)
    for path, content in contents.items():
        write_whole(path, content)
    return "\n".join([as_markdown(table), *(f"Note: {note}" for note in comparison.notes)]).strip()
