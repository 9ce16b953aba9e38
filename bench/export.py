"""The base run with --vtk, against the same run without it."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import h5py
import numpy as np
from base_run import PERIODIC, SIDE, time_base_run, write_base_file
from harness import Comparison, Run, print_comparisons, project
from vtkmodules.vtkIOXML import vtkXMLPRectilinearGridReader

REPEATS = 5


def export(folder: Path) -> Run:
    """Like the base run, this does not pay for removing the outputs of the run before it."""
    shutil.rmtree(folder / "flow_vtk", ignore_errors=True)
    return project(folder, f"{PERIODIC} --vtk {folder / 'flow.pvd'}")


def check_export(folder: Path) -> None:
    """Reads the export with VTK, and compares its vectors with the input and the result."""
    reader = vtkXMLPRectilinearGridReader()
    reader.SetFileName(str(folder / "flow_vtk/frame_000000.pvtr"))
    reader.Update()
    arrays = reader.GetOutput().GetPointData()
    assert arrays.GetNumberOfArrays() == 6
    for name, source in ("velocity", "out.h5"), ("velocity_original", "in.h5"):
        shown = np.asarray(arrays.GetArray(name)).reshape(SIDE, SIDE, SIDE, 3)
        with h5py.File(folder / source) as file:
            assert np.array_equal(shown.T, file["u"][()])


def comparisons(folder: Path) -> Iterator[Comparison]:
    write_base_file(folder)
    base = time_base_run(folder, REPEATS)
    run = min((export(folder) for _ in range(REPEATS)), key=lambda one: one.wall_seconds)
    check_export(folder)
    size = sum(path.stat().st_size for path in (folder / "flow_vtk").iterdir())
    note = (
        f"{run.wall_seconds / base.wall_seconds:.1f} base runs; writes {size / 1e9:.1f} GB, "
        f"in {(run.peak_bytes - base.peak_bytes) / 1e9:.1f} GB more memory"
    )
    case = f"{SIDE}³ with `--vtk`, whole process"
    yield Comparison(case, "The base run", run.wall_seconds, base.wall_seconds, note)


if __name__ == "__main__":
    print_comparisons(comparisons)
