"""Files that break the rules of their layout. Each is used, or refused with its cause."""

import re
import shutil
from pathlib import Path

import h5py
import layout_writers as writers
import netCDF4
import numpy as np
import pytest
from batch import fault
from flows import STEPS
from fuzz_samples import LINES, U, save_documents, well_with_sides
from mutations import replace_dataset
from support import ROOT, noise, save
from vtk_writers import write_series


def incompressible(path, u, lines):
    writers.pdebench_incompressible(path, u, 2)


def pdearena(path, u, lines):
    writers.pdearena(path, u, STEPS)


def huge(*shape):
    return {"shape": shape, "dtype": "f4", "chunks": (1,) * len(shape)}


def outcome(batch, options, source="in.h5"):
    output = "out" + Path(source).suffix
    code, text = batch.run(["project_divfree", source, "-o", output, *options.split()])
    assert not fault(code, text)
    return text


# Changes are keyed by dataset or object@attribute. A dict holds the keywords of a new dataset.
CASES = [
    (well_with_sides, {"dimensions@spatial_dims": list("abcdy")}, "", "5 spatial_dims"),
    (incompressible, {"/@latestIndex": np.nan}, "", "Result"),
    (incompressible, {"/@latestIndex": 1e300}, "", "Result"),
    (incompressible, {"t": np.full((1, 3), b"a")}, "", "Result"),
    (pdearena, {"valid/y": np.arange(3)}, "", "Result"),
    (writers.plain_parts, {"T": np.full((3, 2), b"a")}, "--time T", "not real numbers"),
    (writers.netcdf, {"time": np.arange(3.0)}, "--frames 1:", "Result"),
    (writers.netcdf, {"x@CLASS": np.bytes_("DIMENSION_SCALE")}, "--frames 1:", "Result"),
    (writers.netcdf, {"x@CLASS": np.bytes_("DIMENSION_SCALE")}, "--dtype f64", "Result"),
    (writers.netcdf, {"x@axis": "y"}, "", "--axes"),
    (writers.netcdf, {"y@units": "1.7976931348623157e308 m"}, "", "cannot be compared"),
    (writers.netcdf, {"U@DIMENSION_LIST": np.arange(40.0)}, "", "Result"),
    (writers.netcdf, {"U@DIMENSION_LIST": np.ones(3)}, "", "Result"),
    (writers.netcdf, {"x@REFERENCE_LIST": np.zeros(3, "S400")}, "--dtype f64", "Result"),
    (writers.netcdf, {"x@REFERENCE_LIST": np.ones(3)}, "--frames 1:", "Result"),
    (
        writers.plain_parts,
        {"p": huge(3, 2**33, 5, 6)},
        "--field p[c=0:2] --axes t,c,y,x --scale 2",
        "channels",
    ),
]


@pytest.mark.parametrize(("writer", "changes", "options", "expected"), CASES)
def test_a_layout(batch, writer, changes, options, expected):
    writer("in.h5", U[2], LINES[2])
    with h5py.File("in.h5", "r+") as file:
        for place, value in changes.items():
            path, _, attribute = place.partition("@")
            if attribute:
                file[path].attrs[attribute] = value
            else:
                replace_dataset(file, path, **value if isinstance(value, dict) else {"data": value})
    assert expected in outcome(batch, options)


@pytest.mark.parametrize("encoding", ["groupBased", "variableBased"])
def test_an_openpmd_record_outside_its_iteration(batch, encoding):
    writers.openpmd("in.h5", U[2], LINES[2])
    with h5py.File("in.h5", "r+") as file:
        file.move("data/5/fields/B", "B")
        file.attrs.update(meshesPath="/", iterationEncoding=encoding)
        file["data"].attrs["time"] = file["B"].attrs["timeOffset"] = 1
    assert "Result" in outcome(batch, "")


def test_counts_of_vtkhdf_whose_sum_overflows(batch):
    shutil.copy(ROOT / "tests/io/meshes/strip.vtkhdf", "mesh.vtkhdf")
    with h5py.File("mesh.vtkhdf", "r+") as file:
        for things in ("Points", "Cells", "ConnectivityIds"):
            replace_dataset(file, f"VTKHDF/NumberOf{things}", data=np.full(1500, 2**53))
    save(u=noise(7, 2))
    assert "do not fit the data" in outcome(batch, "--field u --mesh mesh.vtkhdf")


@pytest.mark.parametrize(
    ("inner", "expected"),
    [
        (900 * "<Grid>{mesh}</Grid>", "Result"),
        ("<Information><Grid>{mesh}</Grid></Information>", "not plainly within"),
        (10**5 * "<Grid>" + 10**5 * "</Grid>", "nested over 64 deep"),
    ],
    ids=["grids", "misplaced", "deep"],
)
def test_elements_within_the_steps_of_xdmf(batch, inner, expected):
    save_documents(Path())
    text = Path("in.xdmf").read_text()
    mesh = re.search(r"<\w+:include .*?/>", text)[0]
    Path("in.xdmf").write_text(text.replace("<Time ", inner.format(mesh=mesh) + "<Time ", 1))
    assert expected in outcome(batch, "--frames 1:", "in.xdmf")


def test_a_very_long_name_in_an_earlier_export(batch):
    writers.netcdf("in.h5", U[2], LINES[2])
    write_series("out.pvd", [(0, "out_vtk/frame" + 10**6 * "a")])
    assert "Result" in outcome(batch, "--vtk out.pvd --overwrite")


def test_those_layouts_left_nothing_open(batch):
    """A refusal for want of memory, as below, ends the process without that check."""
    batch.close()


@pytest.mark.parametrize("shape", [(2**40, 3), (2**31, 2**32)])
def test_a_tiny_mesh_that_declares_huge_arrays(batch, shape):
    for name in ("facets.xdmf", "facets.h5"):
        shutil.copy(ROOT / "tests/io/meshes" / name, name)
    with h5py.File("facets.h5", "r+") as file:
        replace_dataset(file, "Mesh/mesh/topology", **huge(*shape))
    save(u=noise(7, 2))
    assert "GB of memory" in outcome(batch, "--field u --mesh facets.xdmf")


def test_a_huge_dimension_scale_is_not_copied(batch):
    with h5py.File("in.h5", "w") as file:
        file["u"] = U[2]
        file.create_dataset("serial", **huge(2**40)).make_scale()
        file["u"].dims[0].attach_scale(file["serial"])
    assert "GB of memory" in outcome(batch, "--field u --axes t,c,x,y --spacing 1 --frames 1:")


@pytest.mark.parametrize("axes", [("lat", "lon"), ("y", "x")])
def test_a_huge_coordinate_is_not_read(batch, axes):
    with netCDF4.Dataset("in.h5", "w") as file:
        for name, size in zip(axes, (6, 2**40)):
            file.createDimension(name, size)
            file.createVariable(name, "f4", name, chunksizes=[min(size, 4096)])
        file.createVariable("u", "f4", axes, chunksizes=(1, 4096))
    assert "GB of memory" in outcome(batch, "--field u,u")


def test_the_faces_of_a_huge_dimension_are_not_numbered(batch):
    with netCDF4.Dataset("in.h5", "w") as file:
        for name, size in (("x", 6), ("y", 5), ("xf", 2**40), ("yf", 5)):
            file.createDimension(name, size)
        file.createVariable("u", "f4", ("y", "xf"), chunksizes=(1, 4096))
        file.createVariable("v", "f4", ("yf", "x"))
    assert "GB of memory" in outcome(batch, "--spacing 1")


def test_labels_of_a_huge_length_are_not_read(batch):
    with h5py.File("in.h5", "w") as file:
        file["u"], file["x"], file["y"] = U[2][0], *LINES[2]
        kind = h5py.h5t.C_S1.copy()
        kind.set_size(2**30)
        h5py.h5d.create(file.id, b"component", kind, h5py.h5s.create_simple((4096,)))
        for axis, name in enumerate(("component", "x", "y")):
            h5py.h5ds.attach_scale(file["u"].id, h5py.h5d.open(file.id, name.encode()), axis)
    assert "Result" in outcome(batch, "--field u")
