"""Values from another file must be at the field's times and points."""

import shlex
from pathlib import Path

import h5py
import meshio
import numpy as np
import pytest
import xarray
from support import assert_close, load, noise, refusal, save

DAYS = {"units": "days since 2000-01-01"}
TIMES = np.array([0.0, 1, 3])
VALUES = {"u": noise(3, 6, 7), "v": noise(3, 6, 7, seed=1), "rho": 9 + noise(3, 6, 7, seed=2)}
POINTS = np.array([[x, y, 0] for y in range(4) for x in range(4)]) / [3, 7, 1] + [20, 0, 0]
CORNERS = np.array([4 * j + i for j in range(3) for i in range(3)])[:, None]
TRIANGLES = np.vstack([CORNERS + [0, 1, 5], CORNERS + [0, 5, 4]])


@pytest.fixture
def answer(batch):
    """Runs a command that must end in one of these codes, and returns what it printed."""

    def run(command, *codes):
        code, text = batch.run(shlex.split(command))
        assert code in codes, text
        return text

    return run


def dataset(times=TIMES, attributes=DAYS):
    variables = {name: (("time", "y", "x"), values) for name, values in VALUES.items()}
    lines = {"x": 0.5 * np.arange(7), "y": 0.5 * np.arange(6)}
    return xarray.Dataset(variables, {**lines, "time": ("time", times, attributes)})


def save_mesh(path, points=POINTS):
    data = {"rho": 1 + POINTS[:, 1], "u": noise(16), "v": noise(16, seed=1)}
    if not path.endswith(".vtkhdf"):
        meshio.write(path, meshio.Mesh(points, [("triangle", TRIANGLES)], data))
        return
    with h5py.File(path, "w") as file:
        top = file.create_group("VTKHDF")
        top.attrs.update(Type=np.bytes_("UnstructuredGrid"), Version=[2, 0])
        top.update(Points=points, Connectivity=TRIANGLES.ravel(), Offsets=3 * np.arange(19))
        top.update(NumberOfPoints=[16], NumberOfCells=[18], NumberOfConnectivityIds=[54])
        top["Types"] = np.full(18, 5, "u1")
        top.create_group("PointData").update(data)


def save_series(path, times):
    save_mesh("step.vtu")
    entries = "".join(f'<DataSet timestep="{time}" file="step.vtu"/>' for time in times)
    Path(path).write_text(
        f'<VTKFile type="Collection"><Collection>{entries}</Collection></VTKFile>'
    )


@pytest.mark.parametrize(
    "command",
    [
        "project_divfree in.nc --density other.nc:rho",
        "project_divfree in.nc --source other.nc:rho",
        "project_divfree in.nc --weight other.nc:rho",
        "project_divfree in.nc --mask other.nc:rho",
        "project_divfree in.nc --reference other.nc:u,other.nc:v",
        "project_divfree in.nc --bc x-=fixed --boundary-values other.nc:u,other.nc:v",
        "check_mass in.nc --density rho --velocity other.nc:u,other.nc:v",
        "check_mass in.nc --density rho --reference other.nc:rho",
    ],
)
def test_every_companion_minds_its_times(answer, command):
    dataset().to_netcdf("in.nc")
    dataset(TIMES[::-1]).to_netcdf("other.nc")
    assert "disagree: entry 0 is 3 and 0" in answer(command, 2)
    assert "--dt or --time time" in answer(command, 2)
    answer(f"{command} --time time", 0, 1, 4)
    answer(f"{command} --dt 1", 0, 1, 4)


@pytest.mark.parametrize(
    ("times", "attributes", "fault"),
    [
        (24 * TIMES + 24, {"units": "hours since 1999-12-31"}, None),
        (24 * TIMES, {"units": "hours"}, None),
        (TIMES + 0.004, DAYS, None),
        (np.arange(1, 4), {}, None),
        (TIMES + 0.1, DAYS, "entry 0 is 0.1 and 0"),
        (TIMES, {"units": "days since 2010-01-01"}, "entry 0 is 3653 and 0"),
        (TIMES, {"units": "hours since 2000-01-01"}, "entry 1"),
        (TIMES, {**DAYS, "calendar": "360_day"}, "cannot be compared"),
    ],
)
def test_times_are_compared_on_one_clock(answer, times, attributes, fault):
    dataset().to_netcdf("in.nc")
    dataset(times, attributes).to_netcdf("other.nc")
    text = answer("project_divfree in.nc --density other.nc:rho -o a.nc", 2 if fault else 0)
    if fault:
        assert fault in text
        return
    answer("project_divfree in.nc --density rho -o b.nc", 0)
    assert_close(load("u", "a.nc"), load("u", "b.nc"))


def test_steady_companions_and_chains_pass(answer):
    dataset().to_netcdf("in.nc")
    dataset(TIMES + 50).to_netcdf("late.nc")
    dataset(TIMES + 50).isel(time=[0]).to_netcdf("one.nc")
    answer("project_divfree in.nc --density one.nc:rho", 0)
    answer("project_divfree in.nc --density late.nc:rho --time time -o timed.nc", 0)
    answer("check_mass timed.nc", 0, 1)
    answer("project_divfree in.nc -o all.nc", 0)
    answer("project_divfree all.nc --reference in.nc:u,in.nc:v", 0)
    for name, frames in ("a", "0:2"), ("b", "1:3"), ("c", "1:3"):
        answer(f"project_divfree in.nc --frames {frames} -o {name}.nc", 0)
    answer("project_divfree b.nc --reference c.nc:u,c.nc:v", 0)
    assert "disagree" in answer("project_divfree b.nc --reference a.nc:u,a.nc:v", 2)


def test_the_times_of_plain_files(answer):
    times = 1000 + TIMES / 1000
    lines = {"x": np.arange(7) / 7, "y": np.arange(6) / 6}
    for name, stored in ("in", times), ("rounded", times.astype("f4")), ("late", times + 0.001):
        save(f"{name}.h5", t=stored, **lines, **VALUES)
    answer("project_divfree in.h5 --weight rounded.h5:rho", 0)
    assert "disagree" in answer("project_divfree in.h5 --weight late.h5:rho", 2)


def test_the_times_of_a_vtk_series(answer):
    times = 100 + np.arange(3) / 300
    save_series("in.pvd", times)
    save_series("printed.pvd", [f"{time:.6g}" for time in times])
    save_series("numbered.pvd", range(3))
    save_series("late.pvd", times + 1 / 300)
    command = "project_divfree in.pvd --field u,v --density"
    for density in "printed.pvd:rho", "numbered.pvd:rho", "late.pvd:rho --time TimeValue":
        answer(f"{command} {density}", 0)
    assert "--time TimeValue" in refusal("in.pvd --field u,v --density late.pvd:rho", ranks=3)
    assert "disagree" in answer("project_divfree in.pvd --field u,late.pvd:v", 2)


@pytest.mark.parametrize("own", ["vtu", "vtkhdf"])
@pytest.mark.parametrize("other", ["vtu", "xdmf", "vtkhdf"])
def test_the_points_of_a_companion(answer, own, other):
    save_mesh(f"in.{own}")
    command = f"check_mass in.{own} --density rho --reference other.{other}:rho"
    for points in POINTS.astype("f4"), np.char.mod("%.6g", POINTS).astype(float):
        save_mesh(f"other.{other}", points)
        answer(command, 0)
    for points in 2 * POINTS, POINTS + np.outer(np.arange(16) == 5, [0, 1e-4, 0]):
        save_mesh(f"other.{other}", points)
        assert "same points" in answer(command, 2)


def test_the_points_of_an_image(answer):
    for name, step in ("in", 0.1), ("same", np.float32(0.1)), ("big", 0.2):
        with h5py.File(f"{name}.vtkhdf", "w") as file:
            top = file.create_group("VTKHDF")
            top.attrs.update(Type=np.bytes_("ImageData"), WholeExtent=[0, 6, 0, 5, 0, 2])
            top.attrs.update(Origin=[0.0] * 3, Spacing=[step] * 3)
            top["PointData/rho"] = VALUES["rho"]
    command = "check_mass in.vtkhdf --density rho --reference"
    answer(f"{command} same.vtkhdf:rho", 0)
    assert "same points" in answer(f"{command} big.vtkhdf:rho", 2)


def test_a_flipped_component_is_not_taken_for_a_staggered_one(answer):
    dataset()[["u"]].to_netcdf("u.nc")
    dataset()[["v"]].isel(y=slice(None, None, -1)).to_netcdf("v.nc")
    text = answer("project_divfree u.nc --field u,v.nc:v", 2)
    assert "/y in 'v.nc' and /y in 'u.nc' disagree" in text and "--location" not in text


def test_an_excerpt_does_not_lose_its_measure_in_silence(answer):
    field = dataset()[["rho"]]
    field.rho.attrs["cell_measures"] = "area: area"
    field.to_netcdf("in.nc")
    field.drop_vars(["rho", "time"]).assign(area=(("y", "x"), VALUES["rho"][0])).to_netcdf(
        "area.nc"
    )
    answer("enforce_mass in.nc area.nc --density rho --mass 5 --frames 0:2 -o out/", 0)
    assert "cell_measures" in answer("check_mass out/in.nc --mass 5", 2)
    answer("check_mass out/in.nc area.nc --mass 5", 0)
    answer("check_mass out/in.nc --mass 5 --coords x,y", 1)
