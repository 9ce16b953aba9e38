"""Draws docs/demo.png from the export of `./run demo`.

Run it with ParaView's own Python: pvpython docs/draw_demo.py
"""

from pathlib import Path

from paraview import simple

ROOT = Path(__file__).resolve().parents[1]
# Array, title, colour map, range.
PANELS = [
    ("velocity", "Corrected velocity", "Viridis (matplotlib)", (0.0, 2.5)),
    ("divergence_before", "Divergence before", "Cool to Warm", (-1.5, 1.5)),
    ("divergence_after", "Divergence after", "Cool to Warm", (-1.5, 1.5)),
    ("correction", "Size of the correction", "Inferno (matplotlib)", (0.0, 0.1)),
]
WIDTH = 1.5  # Of the domain, whose low corner is (-0.5, -0.5).
PITCH = 1.7


def main() -> None:
    source = simple.OpenDataFile(str(ROOT / "build/demo/kovasznay_s0001.pvd"))
    source.UpdatePipeline()
    view = simple.CreateRenderView(
        ViewSize=[1400, 560],
        OrientationAxesVisibility=0,
        UseColorPaletteForBackground=0,
        Background=[1, 1, 1],
        UseLight=0,
        CameraParallelProjection=1,
    )
    for k, (array, title, colours, limits) in enumerate(PANELS):
        shown = simple.Show(simple.PassArrays(source), view, Position=[k * PITCH, 0, 0])
        simple.ColorBy(shown, ("POINTS", array))
        table = simple.GetColorTransferFunction(array, AutomaticRescaleRangeMode="Never")
        table.ApplyPreset(colours, True)
        table.RescaleTransferFunction(*limits)
        shown.SetScalarBarVisibility(view, True)
        simple.SetProperties(
            simple.GetScalarBar(table, view),
            Title=title,
            ComponentTitle="",
            AutoOrient=0,
            Orientation="Horizontal",
            WindowLocation="Any Location",
            Position=[k / 4 + 0.035, 0.04],
            ScalarBarLength=0.18,
            TitleColor=[0, 0, 0],
            LabelColor=[0, 0, 0],
            TitleFontSize=18,
            LabelFontSize=14,
            RangeLabelFormat="%g",
            UseCustomLabels=1,
            CustomLabels=[sum(limits) / 2],
        )

    lines = simple.StreamTracer(
        source, SeedType="Line", Vectors=["POINTS", "velocity"], MaximumStreamlineLength=4
    )
    simple.SetProperties(
        lines.SeedType, Point1=[-0.3, -0.49, 0], Point2=[-0.3, 1.49, 0], Resolution=32
    )
    shown = simple.Show(lines, view, Position=[0, 0, 0.01])
    shown.ColorArrayName = ["POINTS", ""]

    simple.Render(view)
    centre = [-0.5 + (3 * PITCH + WIDTH) / 2, 0.22]
    simple.SetProperties(
        view, CameraPosition=[*centre, 10], CameraFocalPoint=[*centre, 0], CameraParallelScale=1.36
    )
    simple.SaveScreenshot(str(ROOT / "docs/demo.png"), view)


if __name__ == "__main__":
    main()
