"""Frames on any number of axes: members, starts, lead times and levels at once."""

import csv

import numpy as np
import pytest
import xarray as xr
from support import assert_close, fourier_projection, noise, project, refusal, save
from vtk_support import read_series, values_and_positions

SIZES = {"member": 2, "time": 3, "lead_time": 2, "y": 6, "x": 8}
ORDERS = [
    ("member", "time", "lead_time", "y", "x"),
    ("lead_time", "x", "time", "y", "member"),
]


def forecast(order=ORDERS[0]):
    coordinates = {
        "member": ["control", "perturbed"],
        "time": ("time", [0, 12, 24], {"units": "hours since 2020-01-01"}),
        "lead_time": ("lead_time", [6, 18], {"units": "hours"}),
        "y": np.arange(6) / 6,
        "x": np.arange(8) / 8,
    }
    shape = [SIZES[name] for name in order]
    arrays = {name: (order, noise(*shape, seed=k)) for k, name in enumerate(["u", "v", "rho"])}
    data = xr.Dataset(arrays, coordinates)
    return data.assign(rho=data.rho + 9)


def opened(path="out.nc"):
    return xr.load_dataset(path, decode_times=False, decode_timedelta=False)


def projected(data):
    """Each frame by itself, in NumPy."""
    both = data[["u", "v"]].to_array("c").transpose(..., "c", "x", "y")
    frames = both.values.reshape(-1, 2, 8, 6)
    fixed = np.array([fourier_projection(frame, [1 / 8, 1 / 6]) for frame in frames])
    return both.copy(data=fixed.reshape(both.shape)).to_dataset("c")


def assert_projected(result, data):
    for name, expected in projected(data).items():
        assert_close(result[name].values, expected.transpose(*result[name].dims).values)


def run(options, ranks=1, source="in.nc", output="out.nc", **more):
    return project(f"--bc periodic {options}", ranks, source, output, **more)


@pytest.mark.parametrize(
    ("order", "ranks", "encoding"),
    [(ORDERS[0], 1, {}), (ORDERS[1], 3, {}), (ORDERS[0], 1, {"zlib": True})],
)
def test_every_frame_is_projected_where_it_lies(order, ranks, encoding):
    data = forecast(order)
    data.to_netcdf("in.nc", encoding={"u": encoding, "v": encoding})
    report = run("", ranks)
    assert_projected(opened(), data)
    assert report["input"]["frames"] == 12
    assert set(report["frames"]["time"]) == {6, 18}
    labels = report["frames"]["labels"]
    assert len(set(zip(labels["member"], labels["time"], report["frames"]["time"]))) == 12


def test_a_budget_runs_along_the_lead_time_and_a_frame_is_named_by_its_labels():
    data = forecast()
    data["rho"] = data.rho.isel(lead_time=0, drop=True).broadcast_like(data.rho).copy()
    data.rho.loc["perturbed", 12, 18] *= 1.1
    data.transpose(*ORDERS[1]).to_netcdf("in.nc")
    report = run("--density rho --csv frames.csv", program="check_mass", code=1)
    assert report["drift"]["label"] == (
        "sample 3, frame 1 (lead_time 18 hours, time 12 hours since 2020-01-01, member perturbed)"
    )
    with open("frames.csv") as table:
        for row in csv.DictReader(table):
            place = (row["labels.member"], float(row["labels.time"]), float(row["time"]))
            assert float(row["mass"]) == pytest.approx(float(data.rho.loc[place].mean()))


def test_bad_values_are_named_by_the_labels_of_their_frames(batch):
    data = forecast()
    data.rho.loc["perturbed", 12, 18][0, 0] = np.nan
    data.rho.loc["perturbed", 12, 18][1, 1] = -1
    data.to_netcdf("in.nc")
    _, text = batch.run(["check_mass", "in.nc", "--density", "rho"])
    lines = [line for line in text.splitlines() if line.startswith(("NaN", "Negative"))]
    assert len(lines) == 2
    assert all("member perturbed" in line and "lead_time 18 hours" in line for line in lines)


def test_a_table_of_totals_has_the_axes_of_the_frames():
    data = forecast(("member", "lead_time", "time", "y", "x"))
    data["total"] = data.rho.isel(x=0, y=0, drop=True)
    data.to_netcdf("in.nc")
    run("--density rho --mass total", program="enforce_mass")
    assert_close(opened().rho.mean(["x", "y"]).values, data.total.values)


@pytest.mark.parametrize("lacks", [[], ["member"], ["time", "lead_time"]])
def test_a_companion_may_lack_some_axes_and_have_the_rest_in_any_order(lacks):
    data = forecast()
    for name in "uv":
        part = data[name].isel(dict.fromkeys(lacks, 1), drop=True)
        data["true_" + name] = part.transpose(*part.dims[::-1])
        data[name] = part.broadcast_like(data[name]).transpose(*ORDERS[0])
    data.to_netcdf("in.nc")
    report = run("--field u,v --reference true_u,true_v")
    assert report["error"]["before"] == 0 < report["error"]["after"]


@pytest.mark.parametrize(("order", "ranks"), [(ORDERS[0], 1), (ORDERS[1], 3)])
def test_new_fields_of_selected_frames_keep_their_labels(order, ranks):
    forecast(order).isel(x=slice(6)).to_netcdf("in.nc")
    run("", program="decompose_field", output="all.nc")
    if order[0] == "member":
        samples, chosen = "4:6", {"member": [1], "time": [1, 2]}
    else:
        samples, chosen = "2:4", {"time": [1]}
    run(f"--samples {samples} --frames 1:2", ranks, program="decompose_field")
    for name in ("psi", "solenoidal"):
        expected = opened("all.nc")[name].isel(lead_time=[1], **chosen)
        xr.testing.assert_allclose(opened()[name], expected, atol=1e-12)


def test_a_file_for_each_step_is_timed_by_its_valid_time():
    data = forecast().isel(member=0, time=0, drop=True).assign_coords(time=0)
    for k in (0, 1):
        step = data.isel(lead_time=k)
        step.to_netcdf(f"bare{k}.nc")
        step.assign_coords(valid_time=6 + 12 * k).to_netcdf(f"step{k}.nc")
    options = "step1.nc --density rho --bc periodic"
    report = project(options, source="step0.nc", program="check_mass", code=1)
    assert report["frames"]["time"] == [6, 18]
    assert "lead time in --time" in refusal("bare0.nc bare1.nc --density rho", program="check_mass")
    options = "bare1.nc --density rho --bc periodic --time lead_time"
    report = project(options, source="bare0.nc", program="check_mass", code=1)
    assert report["frames"]["time"] == [6, 18]


def test_a_reference_for_other_starts_is_refused():
    data = forecast()
    data.to_netcdf("in.nc")
    data.isel(time=[2, 1, 0]).to_netcdf("truth.nc")
    assert "disagree" in refusal("in.nc --reference truth.nc:u,truth.nc:v -o out.nc")


def test_components_with_their_samples_in_different_orders_are_refused():
    data = forecast().isel(time=[0, 1])
    data.assign(v=data.v.transpose("time", ...)).to_netcdf("in.nc")
    assert "axes of their samples" in refusal("in.nc -o out.nc")


def test_selected_samples_keep_their_axes_and_labels():
    data = forecast()
    data.to_netcdf("in.nc")
    run("--samples 4:6 --frames 1:2")
    part = data.isel(member=[1], time=[1, 2], lead_time=[1])
    assert_projected(opened(), part)
    assert all(opened()[name].equals(part[name]) for name in ORDERS[0])
    project("", source="out.nc", program="check_mass")
    assert "fills no box" in refusal("in.nc --samples 2:4 -o other.nc")


def test_new_fields_and_the_export_have_every_axis():
    data = forecast()
    data.to_netcdf("in.nc")
    run("--vtk out.pvd", program="decompose_field")
    result = opened()
    assert result.phi.dims == ORDERS[0]
    shown, _ = values_and_positions(read_series("out_s0005.pvd")[18], "phi")
    assert_close(shown.reshape(6, 8), result.phi[1, 2, 1].values, 1e-6)


def test_plain_arrays_take_several_axes_n_and_the_record_keeps_them():
    data = forecast()
    save(u=data.u.values, v=data.v.values)
    run("--axes n,n,n,y,x --spacing 1/8,1/6", source="in.h5", output="out.h5")
    report = project("", source="out.h5", program="check_mass")
    assert report["frames"]["labels"]["axis_1"] == [0, 0, 1, 1, 2, 2] * 2
