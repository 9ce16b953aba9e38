"""An exact field, saved by each format's own library, passes through the projection unchanged.

The fields are linear or are curls of a random potential, on cells of unequal sides, so any other
reading of the axes, the positions or the sides would change them.
"""

import itertools
import shlex
from pathlib import Path

import h5py
import numpy as np
import pytest
import xarray
from batch import Batch
from support import assert_close, load, mesh, noise, project, refusal

SIZES = {"x": 8, "y": 7, "z": 6}
STEPS = {"x": 0.125, "y": 0.25, "z": 0.5}
ORDERS = ["xy", "yx", "zx", *map("".join, itertools.permutations("xyz"))]
# The side of its cell on which each component lies: -1 for the low face and 1 for the high one.
LOW, HIGH, MIXED = dict.fromkeys("xyz", -1), dict.fromkeys("xyz", 1), {"x": 1, "y": -1, "z": 1}


def line(axis, shift=0.0):
    return 3 + (np.arange(SIZES[axis]) + shift) * STEPS[axis]


def linear(order):
    """The components by their direction, as arrays whose axes are in this order."""
    slopes = noise(len(order), len(order))
    slopes[0, 0] -= slopes.trace()
    return dict(zip(order, np.tensordot(slopes, np.array(mesh(*map(line, order))), 1)))


def on_faces(order, sides):
    """A periodic field without divergence, from a random potential on the edges of the cells."""

    def across(values, axis):
        rolled = np.roll(values, sides[axis], order.index(axis))
        return sides[axis] * (values - rolled) / STEPS[axis]

    field = dict.fromkeys(order, 0.0)
    for seed, (a, b) in enumerate(itertools.combinations(order, 2)):
        potential = noise(*(SIZES[axis] for axis in order), seed=seed)
        field[a], field[b] = field[a] + across(potential, b), field[b] - across(potential, a)
    return field


def values_in(path):
    with h5py.File(path) as file:
        names = []
        file.visit(names.append)
        found = {name: file[name] for name in names if isinstance(file[name], h5py.Dataset)}
        return {name: item[()] for name, item in found.items() if item.dtype.kind == "f"}


@pytest.fixture(scope="module")
def unchanged():
    """Projects a file, checks that no value has moved, and returns what was printed."""
    batch = Batch()

    def check(path, options="", tolerance=1e-9):
        output = f"out{Path(path).suffix}"
        words = shlex.split(f"project_divfree {path} -o {output} --overwrite {options}")
        code, text = batch.run(words)
        assert code == 0 and "smaller" not in text, text
        after = values_in(output)
        for name, values in values_in(path).items():
            assert_close(after[name], values, tolerance * max(1, np.abs(values).max()))
        return text

    yield check
    batch.close()


@pytest.mark.parametrize("engine", ["netcdf4", "h5netcdf"])
@pytest.mark.parametrize("sides", [None, LOW, HIGH])
def test_netcdf(unchanged, engine, sides):
    for order in ORDERS:
        field = on_faces(order, sides) if sides else linear(order)
        data = xarray.Dataset(coords={axis: line(axis) for axis in order})
        for axis, values in field.items():
            if sides:
                data.coords[f"{axis}_face"] = line(axis, sides[axis] / 2)
            axes = [f"{a}_face" if sides and a == axis else a for a in order]
            data["uvw"["xyz".index(axis)]] = axes, values
        data.to_netcdf("in.nc", engine=engine)
        unchanged("in.nc", "--bc periodic" if sides else "")


def save_openpmd(path, field, positions, order, software="a code", **settings):
    """Saves B in millimetres, with a unit for each component, and half a step after its time."""
    import openpmd_api as io

    listed = order[::-1] if settings.get("data_order") == "F" else order
    series = io.Series(path, io.Access.create_linear)
    series.set_software(software, "1")
    if "encoding" in settings:
        series.iteration_encoding = getattr(io.Iteration_Encoding, settings["encoding"])
    for step in settings.get("steps", [5]):
        iteration = series.write_iterations()[step]
        iteration.time, iteration.time_unit_SI = float(step), 0.25
        if "sides" in settings:
            iteration.meshes.set_attribute("fieldBoundary", settings["sides"])
        record = iteration.meshes["B"]
        record.axis_labels, record.data_order = list(listed), settings.get("data_order", "C")
        record.grid_spacing, record.grid_unit_SI = [1e3 * STEPS[a] for a in listed], 1e-3
        record.grid_global_offset, record.time_offset = [0.0] * len(order), step / 10
        for axis, unit in zip(order, (2.0, 0.5, 4.0)):
            values = field[axis] / unit
            record[axis].reset_dataset(io.Dataset(values.dtype, values.shape))
            record[axis].store_chunk(values)
            record[axis].unit_SI = unit
            record[axis].position = [positions(axis, a) for a in settings.get("places", listed)]
        if "density_offset" in settings:
            rho, values = iteration.meshes["rho"], np.ones_like(field[order[0]])
            for name in "axis_labels", "grid_spacing", "grid_global_offset", "grid_unit_SI":
                setattr(rho, name, getattr(record, name))
            rho.reset_dataset(io.Dataset(values.dtype, values.shape))
            rho.store_chunk(values)
            rho.time_offset, rho.position = settings["density_offset"], [0.0] * len(order)
        iteration.close()
    series.close()


def yee(sides):
    return lambda component, axis: 0.5 * ((component == axis) == (sides[axis] > 0))


@pytest.mark.frameworks
@pytest.mark.parametrize("data_order", "CF")
@pytest.mark.parametrize("place", [0.0, 0.5, LOW, HIGH, MIXED])
def test_openpmd(unchanged, data_order, place):
    for order in ORDERS:
        if isinstance(place, float):
            save_openpmd("in.h5", linear(order), lambda *_: place, order, data_order=data_order)
        else:
            settings = {"data_order": data_order, "sides": ["periodic"] * 2 * len(order)}
            save_openpmd("in.h5", on_faces(order, place), yee(place), order, **settings)
        unchanged("in.h5")


@pytest.mark.frameworks
@pytest.mark.parametrize("order", ["yx", "zyx"])
def test_picongpu_lists_positions_from_x_on(unchanged, order):
    settings = {"places": sorted(order), "sides": ["periodic"] * 2 * len(order)}
    save_openpmd("in.h5", on_faces(order, LOW), yee(LOW), order, "PIConGPU", **settings)
    unchanged("in.h5")


@pytest.mark.frameworks
@pytest.mark.parametrize("order", ["zx", "zyx"])
@pytest.mark.parametrize("software", ["WarpX", "PIConGPU"])
def test_warpx_lists_sides_from_x_on(unchanged, order, software):
    listed = sorted(order) if software == "WarpX" else order
    sides = ["periodic" if axis == "x" else "open" for axis in listed for _ in "-+"]
    field = {axis: 0 * values for axis, values in linear(order).items()}
    field["x"] += line("z").reshape(-1, *[1] * (len(order) - 1))
    save_openpmd("in.h5", field, lambda *_: 0.5, order, software, sides=sides)
    assert "x=periodic" in unchanged("in.h5")


@pytest.mark.frameworks
@pytest.mark.parametrize(
    ("encoding", "path", "steps"),
    [
        ("group_based", "in.h5", [0, 5, 20]),
        ("file_based", "in%T.h5", [0, 5, 20]),
        ("variable_based", "in.h5", [5]),
    ],
)
def test_the_times_of_openpmd(encoding, path, steps):
    save_openpmd(path, linear("yx"), lambda *_: 0.0, "yx", encoding=encoding, steps=steps)
    times = pytest.approx([0.25 * 1.1 * step for step in steps])
    inputs = sorted(path.name for path in Path().glob("in*.h5"))
    report = project("", source=" ".join(inputs), output="out/")
    assert report["frames"]["time"] == times and report["change"] < 1e-12
    outputs = " ".join(f"out/{name}" for name in inputs)
    assert project("", source=outputs, program="check_mass")["frames"]["time"] == times


@pytest.mark.frameworks
def test_a_budget_minds_the_times_and_units_of_its_flow():
    save_openpmd("in.h5", linear("xy"), lambda *_: 0.0, "xy", steps=[5, 9], density_offset=0.0)
    options = "in.h5 --density data/%T/meshes/rho --velocity data/%T/meshes/B/x,data/%T/meshes/B/y"
    assert "timeOffset" in refusal(options, program="check_mass")
    assert project("--dt 1", source=options, program="check_mass")["verdict"] == "pass"


@pytest.mark.frameworks
def test_a_projection_minds_the_times_of_its_density():
    save_openpmd("in.h5", linear("xy"), lambda *_: 0.0, "xy", steps=[5, 9], density_offset=0.0)
    options = "--density data/%T/meshes/rho"
    assert "timeOffset" in refusal(f"in.h5 {options}")
    assert "changing with time" in project(f"{options} --dt 1")["text"]
    with h5py.File("in.h5", "r+") as file:
        for step in 5, 9:
            file[f"data/{step}/meshes/rho"].attrs["timeOffset"] = np.float32(step / 10)
    assert "changing with time" in project(options)["text"]


@pytest.mark.frameworks
@pytest.mark.parametrize("has_metadata", [False, True])
def test_matlab(unchanged, has_metadata):
    import hdf5storage

    for order in "xy", "yx", "xyz", "yxz":  # As ndgrid and meshgrid have them.
        saved = dict(zip(order.upper(), mesh(*map(line, order))))
        saved.update({"uvw"["xyz".index(axis)]: values for axis, values in linear(order).items()})
        hdf5storage.savemat(
            "in.mat", saved, store_python_metadata=has_metadata, truncate_existing=True
        )
        unchanged("in.mat")
        assert_close(hdf5storage.loadmat("out.mat")["v"], saved["v"], 1e-9)
    project("", source="out.mat", output="parts.mat", program="decompose_field")
    parts = hdf5storage.loadmat("parts.mat")
    with h5py.File("parts.mat") as file:
        assert set(parts) == set(file) > {*saved, "divfree"}


@pytest.mark.parametrize("on_cells", [False, True])
def test_vtkhdf(unchanged, on_cells):
    from vtkmodules.util.numpy_support import numpy_to_vtk
    from vtkmodules.vtkCommonDataModel import vtkImageData
    from vtkmodules.vtkIOHDF import vtkHDFWriter

    for order in "yx", "zx", "zy", "zyx":
        field = linear(order)
        parts = [field.get(axis, 0 * field[order[0]]).ravel() for axis in "xyz"]
        array = numpy_to_vtk(np.stack(parts, axis=1), deep=True)
        array.SetName("velocity")
        image = vtkImageData()
        image.SetDimensions([SIZES[axis] + on_cells if axis in order else 1 for axis in "xyz"])
        image.SetSpacing(list(STEPS.values()))
        (image.GetCellData() if on_cells else image.GetPointData()).AddArray(array)
        writer = vtkHDFWriter()
        writer.SetInputData(image)
        writer.SetFileName(f"{order}.vtkhdf")
        assert writer.Write()
        unchanged(f"{order}.vtkhdf")


@pytest.mark.frameworks
def test_the_well(unchanged):
    """Its package writes only a sample file, in which we replace the values."""
    from the_well.utils.dummy_data import write_dummy_data

    write_dummy_data("in.hdf5")
    psi = noise(2, 10, 32, 32)
    slopes = [np.roll(psi, -1, axis) - np.roll(psi, 1, axis) for axis in (2, 3)]
    with h5py.File("in.hdf5", "r+") as file:
        file["t1_fields/field"][...] = np.stack([slopes[1], -slopes[0]], axis=-1)
    unchanged("in.hdf5", "--field t1_fields/field --scheme central2", 1e-5)


def save_pyro(path, sides, variables):
    from pyro.mesh import boundary, patch

    grid = patch.Grid2d(SIZES["x"], SIZES["y"], ng=2, xmin=-0.5, xmax=0.5, ymin=0, ymax=1.75)
    data = patch.CellCenterData2d(grid)
    ends = dict(zip(["xlb", "xrb", "ylb", "yrb"], sides))
    for name in variables:
        odd = name[0] if name[1] == "-" else None
        data.register_var(name, boundary.BC(**ends, odd_reflect_dir=odd))
    data.create()
    for name, values in variables.items():
        data.get_var(name).v()[:] = values
    data.write(path)


@pytest.mark.frameworks
def test_pyro(unchanged):
    field = linear("xy")
    save_pyro("in.h5", ["outflow"] * 4, {f"{axis}-velocity": field[axis] for axis in "xy"})
    unchanged("in.h5")
    shear = {"x-velocity": line("y") + 0 * field["x"], "y-velocity": 0 * field["y"]}
    save_pyro("in.h5", ["periodic", "periodic", "reflect", "outflow"], shear)
    assert "x=periodic,y-=wall,y+=open" in unchanged("in.h5")


@pytest.mark.frameworks
def test_the_mass_of_pyros_shallow_water_is_its_height():
    height = 2 + noise(8, 7) ** 2
    save_pyro("in.h5", ["periodic"] * 4, {"fuel": 0 * height, "height": height})
    project("--mass 7", program="enforce_mass")
    assert load("state/height/data").mean() * 1.75 == pytest.approx(7)
