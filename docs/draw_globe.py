"""Draws the picture of curved.md from the export of the NCEP winds, with ParaView's own Python.

decompose_field ncep_uwnd_mean.nc ncep_vwnd_mean.nc -o parts.nc --vtk parts.pvd --vtk-frames 6:7
xvfb-run -s "-screen 0 1280x1024x24 -noreset" pvpython docs/draw_globe.py parts.pvd
"""

import argparse
import math
from pathlib import Path
from typing import Any

from paraview import simple

RADIUS = 6.371e6
BLACK, WHITE = [0, 0, 0], [1, 1, 1]


def show_chi(globe: Any, view: Any) -> None:
    scaled = simple.Calculator(globe, ResultArrayName="chi_scaled", Function="chi / 1e6")
    shown = simple.Show(scaled, view)
    simple.ColorBy(shown, ("POINTS", "chi_scaled"))
    table = simple.GetColorTransferFunction("chi_scaled")
    table.AutomaticRescaleRangeMode = "Never"
    table.NumberOfTableValues = 21
    table.RescaleTransferFunction(-21, 21)
    shown.SetScalarBarVisibility(view, True)
    simple.SetProperties(
        simple.GetScalarBar(table, view),
        Title="chi, in 1e6 m2/s",
        ComponentTitle="",
        WindowLocation="Any Location",
        Position=[0.89, 0.25],
        ScalarBarLength=0.5,
        TitleColor=BLACK,
        LabelColor=BLACK,
        LabelFormat="%g",
        RangeLabelFormat="%g",
    )


def show_wind(globe: Any, view: Any) -> None:
    arrows = simple.Glyph(
        simple.Transform(simple.ExtractSubset(globe, SampleRateI=4, SampleRateJ=4)),
        GlyphType="Arrow",
        OrientationArray=["POINTS", "irrotational"],
        ScaleArray=["POINTS", "irrotational"],
        ScaleFactor=RADIUS / 30,
        GlyphMode="All Points",
    )
    # The arrows float just above the surface.
    arrows.Input.Transform.Scale = [1.01] * 3
    shown = simple.Show(arrows, view, AmbientColor=BLACK, DiffuseColor=BLACK)
    shown.ColorArrayName = ["POINTS", ""]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("collection")
    globe = simple.CellDatatoPointData(simple.OpenDataFile(parser.parse_args().collection))
    globe.UpdatePipeline()
    view = simple.CreateRenderView(
        ViewSize=[800, 560],
        OrientationAxesVisibility=0,
        UseColorPaletteForBackground=0,
        Background=WHITE,
        UseLight=0,
        CameraParallelProjection=1,
    )
    show_chi(globe, view)
    show_wind(globe, view)

    # The first rendering resets the camera, so the camera is placed after it.
    simple.Render(view)
    lon, lat = math.radians(135), math.radians(15)
    towards = [math.cos(lat) * math.cos(lon), math.cos(lat) * math.sin(lon), math.sin(lat)]
    simple.SetProperties(
        view,
        CameraPosition=[5 * RADIUS * part for part in towards],
        CameraFocalPoint=[0, 0, 0],
        CameraViewUp=[0, 0, 1],
        CameraParallelScale=1.06 * RADIUS,
    )
    simple.SaveScreenshot(str(Path(__file__).parent / "globe.png"), view, CompressionLevel="9")


if __name__ == "__main__":
    main()
