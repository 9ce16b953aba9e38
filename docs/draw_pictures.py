"""Draws the pictures of the README and the tutorial from the export that `./run demo` writes.

Run it with ParaView's own Python. On a machine without a display, run it under `xvfb-run`:

    pvpython docs/draw_pictures.py [FOLDER_OF_THE_EXPORT]
"""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from paraview import simple

DOCS = Path(__file__).resolve().parent

# The flow's domain is [-0.5, 1] × [-0.5, 1.5]. Panels are copies of it, side by side in one view.
DOMAIN_LEFT = -0.5
DOMAIN_WIDTH = 1.5
PANEL_PITCH = 1.7
PANEL_PIXELS = 300
# The view reaches below the domain, to leave room for the colour bars.
VIEW_BOTTOM, VIEW_TOP = -1.1, 1.55
# Bands of colour are easier to read off than a smooth ramp, and they keep the files small. The
# number is odd so that zero lies in the middle of a band.
COLOUR_BANDS = 25
BLACK, WHITE = [0, 0, 0], [1, 1, 1]


@dataclass(frozen=True)
class Panel:
    """One array of the export in colour. A vector is coloured by its magnitude."""

    array: str
    title: str
    colour_map: str
    limits: tuple[float, float]
    has_streamlines: bool = False


def flow(array: str, title: str) -> Panel:
    return Panel(array, title, "Viridis (matplotlib)", (0, 3), has_streamlines=True)


def divergence(array: str, title: str, limit: float) -> Panel:
    return Panel(array, title, "Cool to Warm", (-limit, limit))


def difference(array: str, title: str, limit: float) -> Panel:
    return Panel(array, title, "Inferno (matplotlib)", (0, limit))


def show_colours(export: Any, view: Any, panel: Panel, column: int, columns: int) -> None:
    # A view shows each source only once, so each panel needs a copy of its own.
    shown = simple.Show(simple.PassArrays(export), view, Position=[column * PANEL_PITCH, 0, 0])
    simple.ColorBy(shown, ("POINTS", panel.array), separate=True)
    table = simple.GetColorTransferFunction(panel.array, shown, separate=True)
    table.AutomaticRescaleRangeMode = "Never"
    table.NumberOfTableValues = COLOUR_BANDS
    table.ApplyPreset(panel.colour_map, True)
    table.RescaleTransferFunction(*panel.limits)
    shown.SetScalarBarVisibility(view, True)
    simple.SetProperties(
        simple.GetScalarBar(table, view),
        Title=panel.title,
        ComponentTitle="",
        AutoOrient=0,
        Orientation="Horizontal",
        WindowLocation="Any Location",
        Position=[(column + 0.15) / columns, 0.03],
        ScalarBarLength=0.7 / columns,
        TitleColor=BLACK,
        LabelColor=BLACK,
        TitleFontSize=17,
        LabelFontSize=14,
        LabelFormat="%g",
        RangeLabelFormat="%g",
        UseCustomLabels=1,
        CustomLabels=[sum(panel.limits) / 2],
    )


def show_streamlines(export: Any, view: Any, array: str, column: int) -> None:
    lines = simple.StreamTracer(
        export, SeedType="Line", Vectors=["POINTS", array], MaximumStreamlineLength=4
    )
    simple.SetProperties(
        lines.SeedType, Point1=[-0.4, -0.49, 0], Point2=[-0.4, 1.49, 0], Resolution=32
    )
    shown = simple.Show(lines, view, Position=[column * PANEL_PITCH, 0, 0.01])
    shown.ColorArrayName = ["POINTS", ""]


def draw(collection: Path, panels: Sequence[Panel], picture: Path) -> None:
    export = simple.OpenDataFile(str(collection))
    export.UpdatePipeline()
    height = VIEW_TOP - VIEW_BOTTOM
    view = simple.CreateRenderView(
        ViewSize=[PANEL_PIXELS * len(panels), round(PANEL_PIXELS * height / PANEL_PITCH)],
        OrientationAxesVisibility=0,
        UseColorPaletteForBackground=0,
        Background=WHITE,
        UseLight=0,
        UseFXAA=0,
        CameraParallelProjection=1,
    )
    for column, panel in enumerate(panels):
        show_colours(export, view, panel, column, len(panels))
        if panel.has_streamlines:
            show_streamlines(export, view, panel.array, column)

    # The first rendering resets the camera, so the camera is placed after it.
    simple.Render(view)
    width = (len(panels) - 1) * PANEL_PITCH + DOMAIN_WIDTH
    centre = [DOMAIN_LEFT + width / 2, (VIEW_BOTTOM + VIEW_TOP) / 2]
    simple.SetProperties(
        view,
        CameraPosition=[*centre, 10],
        CameraFocalPoint=[*centre, 0],
        CameraParallelScale=height / 2,
    )
    simple.SaveScreenshot(str(picture), view, CompressionLevel="9")
    simple.Delete(view)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=DOCS.parent / "build/demo")
    folder = parser.parse_args().folder

    draw(
        folder / "kovasznay_s0001.pvd",
        [
            flow("velocity", "Corrected velocity"),
            divergence("divergence_before", "Divergence before", 1.5),
            divergence("divergence_after", "Divergence after", 1.5),
            difference("correction", "Size of the correction", 0.1),
        ],
        DOCS / "demo.png",
    )
    tutorial = {
        "velocity": [
            flow("velocity_original", "velocity_original"),
            flow("velocity", "velocity"),
            flow("reference", "reference"),
        ],
        "divergence": [
            divergence("divergence_before", "divergence_before", 3),
            divergence("divergence_after", "divergence_after", 3),
            divergence("divergence_after", "divergence_after, rescaled", 3e-5),
        ],
        "error": [
            difference(array, array, 0.2) for array in ("error_before", "error_after", "correction")
        ],
    }
    for name, panels in tutorial.items():
        draw(folder / "kovasznay_s0000.pvd", panels, DOCS / f"tutorial/{name}.png")


if __name__ == "__main__":
    main()
