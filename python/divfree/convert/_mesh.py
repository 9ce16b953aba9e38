"""Meshes with their values, which PyVista reads and which are written as VTKHDF."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from divfree._errors import InputError
from divfree.convert._mesh_blocks import join_blocks, require_no_baffle
from divfree.convert._mesh_openfoam import OpenFoamCase, is_openfoam
from divfree.convert._mesh_vtkhdf import VtkHdfWriter
from divfree.convert._target import Target, needing, reading

MESH_EXTENSIONS = {
    *(".vtk", ".vtu", ".vti", ".vtr", ".vts", ".vtp", ".pvtu", ".pvti", ".pvtr"),
    *(".vtm", ".vtmb", ".pvd", ".series"),
}


def is_mesh(source: Path) -> bool:
    return source.suffix.lower() in MESH_EXTENSIONS or is_openfoam(source)


@contextmanager
def heeding_vtk(pyvista: Any) -> Iterator[None]:
    """VTK only prints its complaints about a damaged file, and returns what it could read."""
    with (
        reading("the mesh"),
        pyvista.vtk_verbosity("off"),
        pyvista.VtkErrorCatcher(send_to_logging=False) as catcher,
    ):
        yield
    if catcher.events:
        complaint = " ".join(catcher.events[0].alert.split())
        raise InputError(
            f"VTK complains: {complaint.rstrip('.')}. If a file is cut short or damaged, copy or "
            "save it again"
        )


def files_of_step(source: Path, reader: Any) -> list[Path]:
    if hasattr(reader, "active_dataset"):
        return [source.parent / reader.active_dataset.name]
    listed = [source.parent / entry.path for entry in getattr(reader, "active_datasets", [])]
    return listed or [source]


def require_last_line_end(file: Path) -> None:
    """If legacy text stops right after a digit, VTK makes up the other numbers without a word."""
    with file.open("rb") as stream:
        is_text = [stream.readline(1024) for _ in range(3)][2].strip().upper() == b"ASCII"
        stream.seek(-1, os.SEEK_END)
        if is_text and not stream.read().isspace():
            raise InputError(
                f"the last line of '{file.name}' has no end. If the file is cut short or damaged, "
                "copy or save it again; if it is whole, add a line break"
            )


def read_step(pyvista: Any, files: list[Path], reader: Any) -> Any:
    with heeding_vtk(pyvista):
        for file in files:
            if file.suffix.lower() == ".vtk":
                require_last_line_end(file)
        return reader.read()


def reads_time_zero(pyvista: Any, case: OpenFoamCase) -> bool:
    """People write the initial conditions, often with directives that only OpenFOAM knows."""
    try:
        with heeding_vtk(pyvista):
            case.open(pyvista).read()
    except InputError:
        return False
    return True


def copy_mesh(source: Path, target: Target) -> None:
    with needing("mesh", "a mesh"):
        import pyvista
    if not source.exists():
        raise InputError("there is no such file. Check the path")
    case = OpenFoamCase(source) if is_openfoam(source) else None
    with heeding_vtk(pyvista):
        reader: Any = case.open(pyvista) if case else pyvista.get_reader(source)
        times = sorted(set(getattr(reader, "time_values", [])))
    if case:
        case.require_reconstructed(times, target)
        if len(times) > 1 and times[0] == 0 and not reads_time_zero(pyvista, case):
            target.skip(f"time {times.pop(0):g}", "VTK cannot read it, as when it has #includeEtc")
    writer = VtkHdfWriter(target, times)
    for step in range(max(len(times), 1)):
        if times:
            with heeding_vtk(pyvista):
                reader.set_active_time_value(times[step])
        files = files_of_step(source, reader)
        blocks = read_step(pyvista, files, reader)
        # VTK puts the pieces of a parallel run side by side, with their common nodes repeated.
        in_pieces = any(file.suffix.lower() == ".pvtu" for file in files)
        with reading("the mesh"):
            mesh = join_blocks(pyvista, blocks, in_pieces, with_sides=step == 0)
            if case:
                require_no_baffle(mesh.sides)
                case.compare_with_flow(blocks)
        writer.write_step(step, mesh)
    if case:
        writer.write_kinds(case.kinds)
    writer.finish()
