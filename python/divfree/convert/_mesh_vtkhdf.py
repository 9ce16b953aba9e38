"""Writes a mesh and its time steps as VTKHDF, one step at a time. The mesh is stored once."""

import re
import zlib
from typing import Any

import numpy as np

from divfree._arrays import Array
from divfree._errors import InputError
from divfree.convert._mesh_blocks import SIDE_PREFIX, JoinedMesh, node_places
from divfree.convert._target import Target

POLYHEDRON = 42


def side_array_name(side: str) -> str:
    """The name that io/mesh/named_sides.hpp gives the two arrays of a side."""
    coded = re.sub(rb"[^\w+-]", lambda byte: b"%%%02X" % byte[0][0], side.encode())
    return SIDE_PREFIX + coded.decode()


def cell_lists(cells: Any) -> tuple[Array, Array]:
    """The offsets and the connectivity of a vtkCellArray."""
    return np.array(cells.GetOffsetsArray()), np.array(cells.GetConnectivityArray())


def describe_unstructured(grid: Any) -> dict[str, Array]:
    offsets, nodes = cell_lists(grid.GetCells())
    arrays = {
        "Points": np.asarray(grid.points),
        "Types": np.asarray(grid.celltypes, np.uint8),
        "Offsets": offsets,
        "Connectivity": nodes,
    }
    counts = {"Points": grid.n_points, "Cells": grid.n_cells, "ConnectivityIds": len(nodes)}
    if POLYHEDRON in arrays["Types"]:
        arrays["FaceOffsets"], arrays["FaceConnectivity"] = cell_lists(grid.GetPolyhedronFaces())
        arrays["PolyhedronOffsets"], arrays["PolyhedronToFaces"] = cell_lists(
            grid.GetPolyhedronFaceLocations()
        )
        counts["Faces"] = len(arrays["FaceOffsets"]) - 1
        counts["FaceConnectivityIds"] = len(arrays["FaceConnectivity"])
        counts["PolyhedronToFaceIds"] = len(arrays["PolyhedronToFaces"])
    return arrays | {f"NumberOf{name}": np.array([count]) for name, count in counts.items()}


def describe_geometry(data: Any) -> tuple[str, dict[str, Array], dict[str, Array]]:
    """Returns VTKHDF's type of the data, with the attributes and the datasets that place it."""
    if data.IsA("vtkImageData"):
        attributes = {
            "WholeExtent": data.extent,
            "Origin": data.origin,
            "Spacing": data.spacing,
            "Direction": np.ravel(data.direction_matrix),
        }
        return "ImageData", {name: np.array(value) for name, value in attributes.items()}, {}
    if data.IsA("vtkRectilinearGrid"):
        lines = {f"{axis.upper()}Coordinates": np.array(getattr(data, axis)) for axis in "xyz"}
        return "RectilinearGrid", {"Dimensions": np.array(data.dimensions)}, lines
    return "UnstructuredGrid", {}, describe_unstructured(data)


class VtkHdfWriter:
    def __init__(self, target: Target, times: list[float]) -> None:
        self.target = target
        self.times = times
        self.steps = max(len(times), 1)
        self.top = target.file.create_group("VTKHDF")
        self.checksums: list[int] = []
        self.skipped: dict[str, str] = {}
        # For each array's path, the steps that have it.
        self.present: dict[str, list[int]] = {}

    def write_step(self, step: int, mesh: JoinedMesh) -> None:
        data = mesh.data
        kind, attributes, arrays = describe_geometry(data)
        checksums = [zlib.crc32(array.tobytes()) for array in (attributes | arrays).values()]
        if step == 0:
            self.checksums = checksums
            self.write_geometry(kind, attributes, arrays)
            self.write_sides(mesh)
        elif checksums != self.checksums:
            raise InputError(
                f"the mesh changes at time {self.times[step]:g}, and one file holds one mesh. Save "
                "and convert each time on its own"
            )
        # A grid's arrays have the axes z, y, x, less those with a single node.
        nodes = tuple(n for n in getattr(data, "dimensions", ())[::-1] if n > 1)
        for group, values, shape in (
            ("PointData", data.point_data, nodes or (data.n_points,)),
            ("CellData", data.cell_data, tuple(n - 1 for n in nodes) or (data.n_cells,)),
        ):
            for name, array in values.items():
                is_active = name == values.active_vectors_name
                self.write_values(step, group, name, np.asarray(array), shape, is_active)
        self.skipped |= mesh.skipped
        self.skipped |= {name: "it is on neither nodes nor cells" for name in data.field_data}

    def write_geometry(
        self, kind: str, attributes: dict[str, Array], arrays: dict[str, Array]
    ) -> None:
        # The oldest version that has what is needed, so that the most readers take the file.
        version = (2, 0) if self.times else (1, 0)
        if "FaceOffsets" in arrays:
            version = (2, 5)
        if kind == "RectilinearGrid":
            version = (2, 8)
        self.top.attrs.update({"Version": version, "Type": np.bytes_(kind), **attributes})
        for name, array in arrays.items():
            self.top[name] = array
        for name in ("PointData", "CellData", "FieldData"):
            self.top.create_group(name)
        self.target.written.append(f"VTKHDF  {kind}")

    def write_sides(self, mesh: JoinedMesh) -> None:
        for side, faces in mesh.sides.items():
            nodes = faces[node_places(faces)]
            if not np.all((nodes >= 0) & (nodes < mesh.data.n_points)):
                raise InputError(f"the side '{side}' has nodes that the mesh lacks. Remove it")
            marks = np.zeros(mesh.data.n_points, np.uint8)
            marks[nodes] = 1
            self.top["PointData"][side_array_name(side)] = marks
            self.top["FieldData"][side_array_name(side)] = faces

    def write_values(
        self,
        step: int,
        group: str,
        name: str,
        array: Array,
        shape: tuple[int, ...],
        is_active: bool,
    ) -> None:
        if array.dtype.kind not in "biuf":
            self.skipped[name] = "it does not hold real numbers"
            return
        path = f"{group}/{re.sub(r'[/.]', '_', name)}"  # VTKHDF allows neither in a name.
        values = array.reshape(*shape, *([-1] if array.ndim > 1 else []))
        # A grid's steps have an axis of their own, and those of a mesh lie end to end.
        if self.times and "Points" not in self.top:
            values = values[None]
        rows = len(values)
        whole = (self.steps * rows, *values.shape[1:])
        if path not in self.top:
            dtype = np.uint8 if array.dtype == bool else array.dtype
            absent = np.nan if array.dtype.kind == "f" else None
            self.top.create_dataset(path, whole, dtype, fillvalue=absent)
        dataset, steps = self.top[path], self.present.setdefault(path, [])
        if step in steps:
            raise InputError(f"two arrays would both be {path}. Rename '{name}'")
        if dataset.shape != whole or not np.can_cast(array.dtype, dataset.dtype):
            raise InputError(f"'{name}' changes its type or its components in time. Keep to one")
        dataset[step * rows : (step + 1) * rows] = values
        steps.append(step)
        if is_active:
            self.top[group].attrs["Vectors"] = np.bytes_(path.split("/")[1].encode())

    def write_kinds(self, kinds: dict[str, str]) -> None:
        for side, kind in kinds.items():
            if kind and side_array_name(side) in self.top["FieldData"]:
                self.top["FieldData"][side_array_name(side)].attrs["kind"] = np.bytes_(kind)

    def write_steps(self) -> None:
        steps = self.top.create_group("Steps")
        steps.attrs["NSteps"] = self.steps
        steps["Values"] = np.array(self.times, float)
        zeros = np.zeros(self.steps, np.int64)
        if "XCoordinates" in self.top:
            steps.update({f"{axis}CoordinatesOffsets": zeros for axis in "XYZ"})
        if "Points" not in self.top:
            return
        steps["NumberOfParts"] = zeros + 1
        offsets = ["Part", "Point", "Cell", "ConnectivityId"]
        if "FaceOffsets" in self.top:
            offsets += ["FaceConnectivity", "FaceOffsets", "PolyhedronToFaceId"]
        steps.update({f"{name}Offsets": zeros for name in offsets})
        for group in ("PointData", "CellData", "FieldData"):
            for name, dataset in self.top[group].items():
                rows = len(dataset) // self.steps if f"{group}/{name}" in self.present else 0
                steps[f"{group}Offsets/{name}"] = rows * np.arange(self.steps)
        for name, dataset in self.top["FieldData"].items():
            steps[f"FieldDataSizes/{name}"] = np.tile([1, len(dataset)], (self.steps, 1))

    def finish(self) -> None:
        target = self.target
        if self.times:
            self.write_steps()
            target.written.append(f"VTKHDF/Steps/Values  ({self.steps},)  up to {self.times[-1]:g}")
        for path, steps in self.present.items():
            dataset = self.top[path]
            target.written.append(f"VTKHDF/{path}  {dataset.shape}  {dataset.dtype}")
            if len(steps) < self.steps:
                target.notes.append(
                    f"{path} is absent at {self.steps - len(steps)} of the times, where it is "
                    f"stored as {dataset.fillvalue}"
                )
        for name, faces in self.top["FieldData"].items():
            target.written.append(f"{name}  {faces.attrs.get('kind', b'').decode()}".rstrip())
        for name, reason in self.skipped.items():
            target.skip(name, reason)
