"""One program after another: each reads the record of the last, and loses nothing of it."""

from pathlib import Path

import h5py
import numpy as np
import pytest
import xarray
from support import (
    assert_close,
    fourier_divergence,
    fourier_projection,
    load,
    mesh,
    noise,
    project,
    refusal,
    save,
)

N, STEP = 16, 2 * np.pi / 16
X, Y = mesh(*2 * [np.arange(N) * STEP])
VORTEX = np.array([np.sin(X) * np.cos(Y), -np.cos(X) * np.sin(Y)])
FLOW = VORTEX + 0.05 * noise(2, N, N)
TRACER = 2 + np.sin(X + Y)
BOX = "--spacing 2*pi/16 --bc periodic"


def step(program, options, source, output="unused.h5", **keywords):
    return project(options, source=source, output=output, program=program, **keywords)


def record(path):
    with h5py.File(path) as file:
        return dict(file["divfree"].attrs)


@pytest.mark.parametrize("ranks", [1, 2])
def test_channels_keep_their_scales_through_three_programs(ranks):
    scale, offset = np.array([2.0, 0.5, 0.1]), np.array([0.3, 0, 2.0])
    physical = np.stack([[*FLOW, TRACER * growth] for growth in (1, 1.1)])
    save(pred=(physical - offset[:, None, None]) / scale[:, None, None])
    options = f"--field pred[c=0:2] --axes t,c,x,y {BOX} --scale 2,0.5,0.1 --offset 0.3,0,2"
    project(options, ranks, output="a.h5")
    step("enforce_mass", "--density pred[c=2] --mass 60", "a.h5", "b.h5", ranks=ranks)
    step("decompose_field", "", "b.h5", "c.h5", ranks=ranks)

    result = load("pred", "c.h5") * scale[:, None, None] + offset[:, None, None]
    assert_close(result[:, 2].sum(axis=(1, 2)) * STEP**2, [60, 60], 1e-10)
    expected = fourier_projection(FLOW, [STEP] * 2)
    assert_close(result[0, :2], expected, 1e-10)
    parts = load("solenoidal", "c.h5") + load("harmonic", "c.h5")
    assert_close(np.moveaxis(parts[0], -1, 0), expected, 1e-9)
    for options in ("", "--velocity pred[c=0:2]", "--density pred[c=2] --mass 60"):
        assert step("check_mass", options, "c.h5")["verdict"] == "pass"


def test_each_dataset_keeps_its_own_scale():
    save(u=FLOW / np.array([2, 3])[:, None, None], rho=TRACER / 10)
    project(f"--field u --axes c,x,y {BOX} --scale 2,3", output="a.h5")
    step("enforce_mass", "--density rho --scale 10 --mass 50", "a.h5", "b.h5")
    assert_close(load("rho", "b.h5").sum() * 10 * STEP**2, 50, 1e-10)
    assert project("", source="b.h5")["change"] < 1e-12

    # As a companion, the density is scaled by the record too, which the fluxes show.
    save("plain.h5", u=load("u", "b.h5") * [[[2]], [[3]]], rho=load("rho", "b.h5") * 10)
    chained = project("--density rho", source="b.h5")
    plain = project(f"--field u --density rho --axes c,x,y {BOX}", source="plain.h5", output="p.h5")
    assert_close(load() * [[[2]], [[3]]], load("u", "p.h5"), 1e-9)
    assert chained["flux"] == {side: pytest.approx(flux) for side, flux in plain["flux"].items()}


def test_a_scale_for_some_channels_leaves_the_others_as_stored():
    save(pred=np.stack(2 * [[*FLOW, TRACER]]))
    project(f"--field pred[c=0:2] --axes t,c,x,y {BOX} --scale 2,2", output="a.h5")
    total = TRACER.sum() * STEP**2
    report = step("check_mass", f"--density pred[c=2] --mass {total}", "a.h5")
    assert report["verdict"] == "pass"


def test_guessed_axes_are_recorded():
    pred = np.ones((2, 7, 1, 1, 1)) * np.array([*VORTEX, X * 0 + 1, TRACER])
    save(pred=pred, x=X[:, 0], y=Y[0], t=np.arange(7.0))
    step("enforce_mass", "--density pred[c=3] --bc periodic", "in.h5", "a.h5")
    assert record("a.h5")["axes"] == "n,t,c,x,y"
    assert step("check_mass", "", "a.h5")["verdict"] == "pass"


def test_an_order_that_a_total_could_not_test_is_tested_on_the_flow():
    pred = np.ones((2, 7, 1, 1, 1)) * np.array([*VORTEX, X * 0 + 1, TRACER]).swapaxes(1, 2)
    save(pred=pred, x=X[:, 0], y=Y[0], t=np.arange(7.0))
    step("enforce_mass", "--density pred[c=3] --bc periodic", "in.h5", "a.h5")
    assert "--axes" in refusal("a.h5 --field pred[c=0:2] -o b.h5")


def test_a_decomposition_takes_noslip_sides_for_walls_and_hands_them_on():
    save(u=FLOW)
    sides = "--bc x=periodic,y-=noslip,y+=fixed --balance"
    project(f"--field u --axes c,x,y --spacing 0.1 --location nodes {sides}", output="a.h5")
    report = step("decompose_field", "", "a.h5", "b.h5")
    assert report["input"]["sides"]["value"] == "x=periodic,y-=wall,y+=open"
    assert step("check_mass", "", "b.h5")["divergence"]["value"] < 1e-9
    again = project("", source="b.h5")
    assert again["input"]["sides"]["value"] == "x=periodic,y-=noslip,y+=fixed"
    assert again["change"] < 1e-9


def test_named_sides_replace_only_themselves():
    save(u=FLOW)
    project(f"--field u --axes c,x,y {BOX} --location centres", output="a.h5")
    for options, sides in [("y=wall", "x=periodic,y=wall"), ("open", "x=open,y=open")]:
        assert project(f"--bc {options}", source="a.h5")["input"]["sides"]["value"] == sides


def test_the_record_can_be_ignored():
    save(u=FLOW, inside=(X > 1) * 1.0)
    project("--field u --axes c,x,y --spacing 1 --mask inside --scale 1,5", output="a.h5")
    assert "spacing of the grid is unknown" in refusal("a.h5 --axes c,x,y --ignore-record -o b.h5")
    project(f"--field u --axes c,x,y {BOX} --endpoint distinct --ignore-record", source="a.h5")
    assert np.abs(fourier_divergence(load(), [STEP] * 2)).max() < 1e-10
    assert not {"mask", "scale"} & record("out.h5").keys()


def test_a_field_on_another_grid_borrows_nothing():
    save(u=FLOW, coarse=FLOW[:, ::2, ::2])
    project(f"--field u --axes c,x,y {BOX}", output="a.h5")
    assert "spacing of the grid is unknown" in refusal("a.h5 --field coarse --axes c,x,y -o b.h5")


def test_a_dataset_that_is_replaced_loses_its_scale():
    save(streamfunction=np.sin(X) * np.sin(Y) / 4)
    options = f"--field streamfunction --axes x,y {BOX} --scale 4"
    step("reconstruct_curl", options, "in.h5", "a.h5")
    step("decompose_field", "", "a.h5", "b.h5")
    step("reconstruct_curl", "--field streamfunction --name again", "b.h5", "c.h5")
    assert_close(load("again", "c.h5"), load("velocity", "a.h5"), 1e-9)
    assert_close(np.abs(load("again", "c.h5")).max(), 1, 1e-9)


def test_a_field_of_every_group_is_not_taken_alone_without_its_scale():
    save(**{"a/u": FLOW, "b/u": FLOW})
    project(f"--each * --field u --axes c,x,y {BOX} --scale 1,3", output="a.h5")
    assert project("", source="a.h5")["change"] < 1e-12
    assert "with --each" in refusal(f"a.h5 --field a/u --axes c,x,y {BOX} -o b.h5")


def test_the_recorded_groups_go_before_a_namesake_at_the_root():
    save(**{"a/u": FLOW, "b/u": FLOW, "u": noise(2, N, N)})
    project(f"--each [ab] --field u --axes c,x,y {BOX}", output="a.h5")
    for options in ("", "--velocity u"):
        assert step("check_mass", options, "a.h5")["divergence"]["value"] < 1e-12
    root = project(f"--field /u --axes c,x,y {BOX}", source="a.h5")
    assert root["input"]["frames"] == 1 and root["change"] > 0.1


def test_a_damaged_record_is_named():
    save(u=FLOW)
    project(f"--field u --axes c,x,y {BOX}", output="a.h5")
    with h5py.File("a.h5", "a") as file:
        file["divfree"].attrs["bc"] = "x=sticky"
    assert "--ignore-record" in refusal("a.h5 -o b.h5")


def test_a_magnetic_field_does_not_borrow_the_walls_of_a_flow():
    with h5py.File("in.h5", "w") as file:
        file["dimensions/x"], file["dimensions/y"] = X[:, 0], Y[0]
        file["dimensions/time"] = [0.0]
        file["dimensions"].attrs["spatial_dims"] = ["x", "y"]
        for name in ("velocity", "magnetic_field"):
            file[f"t1_fields/{name}"] = np.moveaxis(FLOW, 0, -1)[None, None]
        file["boundary_conditions/y_wall/mask"] = np.isin(np.arange(N), [0, N - 1])
        file["boundary_conditions/y_wall"].attrs.update(bc_type="WALL", associated_dims=["y"])
    first = project("--field t1_fields/velocity --location nodes", output="a.h5")
    assert first["input"]["sides"]["value"] == "x=open,y=wall"
    second = project("--field t1_fields/magnetic_field", source="a.h5")
    assert second["input"]["sides"]["value"] == "x=open,y=open"


def test_components_in_two_files_keep_their_own_scales(monkeypatch):
    save("u.h5", data=FLOW[0] / 2)
    save("v.h5", data=FLOW[1] / 3)
    options = f"--field u.h5:data,v.h5:data --axes x,y {BOX} --scale 2,3"
    project(options, source="u.h5", output="two/")
    monkeypatch.chdir("two")
    assert step("check_mass", "", "u.h5")["divergence"]["value"] < 1e-12


def test_a_solid_among_the_channels_keeps_its_offset():
    distance = np.hypot(X - 3, Y - 3) - 1
    save(pred=np.array([*FLOW, distance + 2]), rho=np.ones((N, N)))
    options = f"--field pred[c=0:2] --axes c,x,y {BOX} --offset 0,0,-2 --solid pred[c=2]<0"
    project(f"{options} --endpoint distinct", output="a.h5")
    report = step("check_mass", "--density rho --mass 1", "a.h5", code=1)
    assert_close(report["mass_first"], (distance >= 0).sum() * STEP**2, 1e-10)


def test_a_constant_density_does_not_decide_the_ends_of_a_flow():
    closed = np.pad(fourier_projection(FLOW, [STEP] * 2), [(0, 0), (0, 1), (0, 1)], "wrap")
    save(u=closed, rho=np.ones((N + 1, N + 1)))
    options = f"--density rho --mass 3 --axes c,x,y {BOX} --location nodes"
    step("enforce_mass", options, "in.h5", "a.h5")
    assert project("--field u --axes c,x,y", source="a.h5")["change"] < 1e-12


def test_extents_are_compared_axis_by_axis():
    save(low=noise(8, 2, 16, 8), high=noise(8, 2, 32, 16))
    project("--field low --axes t,c,x,y --spacing 1/16", output="a.h5")
    assert "spacing of the grid is unknown" in refusal("a.h5 --field high --axes t,c,x,y -o b.h5")


def test_a_decomposition_does_not_weaken_the_settings_of_its_input():
    save(u=FLOW, solid=(np.hypot(X - 3, Y - 3) < 1) * 1.0)
    grid = "--field u --axes c,x,y --spacing 0.1 --location nodes"
    project(f"{grid} --bc x=periodic,y=noslip", output="a.h5")
    step("decompose_field", "--bc x=periodic", "a.h5", "b.h5")
    assert project("", source="b.h5")["input"]["sides"]["value"] == "x=periodic,y=noslip"

    step("decompose_field", f"{grid} --solid solid", "in.h5", "c.h5")
    project("", source="c.h5")
    project(f"{grid} --solid solid", output="direct.h5")
    assert_close(load(), load("u", "direct.h5"), 1e-9)


def test_the_default_field_stays_the_one_that_was_read():
    save(vel=FLOW, rho=TRACER)
    step("decompose_field", f"--field vel --axes c,x,y {BOX}", "in.h5", "a.h5")
    step("enforce_mass", "--density rho --mass 50", "a.h5", "b.h5")
    project("", source="b.h5")
    assert_close(load("vel"), fourier_projection(FLOW, [STEP] * 2), 1e-10)


def test_a_vector_that_replaces_its_potential_stays_readable():
    save(psi=np.sin(X) * np.sin(Y), rho=TRACER)
    options = f"--field psi --axes x,y {BOX} --scale 5 --name psi"
    step("reconstruct_curl", options, "in.h5", "a.h5")
    step("enforce_mass", "--density rho --mass 50", "a.h5", "b.h5")
    assert step("check_mass", "--velocity psi", "b.h5")["divergence"]["value"] < 1e-12


@pytest.mark.parametrize("scale", ["2", "2,3"])
def test_a_scaled_field_with_a_third_component_is_read_back(scale):
    save(u=FLOW[0], v=FLOW[1], w=0 * X)
    project(f"--field u,v,w --axes x,y {BOX} --scale {scale}", output="a.h5")
    for options in ("", "--velocity u,v"):
        assert step("check_mass", options, "a.h5")["divergence"]["value"] < 1e-12


def test_a_scale_is_recalled_although_the_recorded_coordinates_have_moved():
    save(u=FLOW)
    save("grid.h5", x=X[:, 0])
    project("--field u --axes c,x,y --coords grid.h5:x,grid.h5:x --scale 2,3", output="a.h5")
    Path("grid.h5").rename("moved.h5")
    report = step("check_mass", "--coords moved.h5:x,moved.h5:x", "a.h5")
    assert report["divergence"]["value"] < 1e-10


def test_sides_that_the_user_opened_stay_open_for_another_field():
    with h5py.File("in.h5", "w") as file:
        file["dimensions/x"], file["dimensions/y"] = X[:, 0], Y[0]
        file["dimensions/time"] = [0.0]
        file["dimensions"].attrs["spatial_dims"] = ["x", "y"]
        file["t0_fields/density"] = TRACER[None, None]
        file["t1_fields/velocity"] = np.moveaxis(FLOW, 0, -1)[None, None]
        sides = file.create_group("boundary_conditions/x_periodic")
        sides.attrs.update(bc_type="PERIODIC", associated_dims=["x"])
    step("enforce_mass", "--bc open --mass 50", "in.h5", "a.h5")
    report = project("--field t1_fields/velocity", source="a.h5")
    assert report["input"]["sides"]["value"] == "x=open,y=open"


def test_new_fields_keep_the_units_that_they_were_made_in():
    speed = {"units": "m s-1"}
    xarray.Dataset(
        {
            "u": (("x", "y"), VORTEX[0], speed),
            "v": (("x", "y"), VORTEX[1], speed),
            "rho": (("x", "y"), TRACER, {"units": "kg m-3"}),
        },
        {name: (name, X[:, 0], {"units": "km"}) for name in "xy"},
    ).to_netcdf("in.h5", engine="h5netcdf")
    step("decompose_field", "--field u,v --coords x,y --bc periodic", "in.h5", "a.h5")
    step("reconstruct_curl", "", "a.h5", "b.h5")
    assert_close(np.moveaxis(load("velocity", "b.h5"), -1, 0), VORTEX, 1e-9)
    step("reconstruct_curl", "--field streamfunction --name again", "b.h5", "c.h5")
    assert_close(load("again", "c.h5"), load("velocity", "b.h5"), 1e-6)
    # The density is still totalled in kilometres, as it is in the input.
    step("check_mass", f"--density rho --mass {TRACER.sum() * STEP**2}", "b.h5")
    step("check_pde", "--field u,v,rho --equation u_x+v_y --tol 0.01", "a.h5")


def test_an_order_that_a_total_could_not_test_serves_nothing_else():
    turned = np.stack(3 * [VORTEX.swapaxes(1, 2)], axis=1)
    save(u=turned[0], v=turned[1], rho=np.ones((3, N, N)), x=X[:, 0], y=Y[0], t=np.arange(3.0))
    step("enforce_mass", "--density rho", "in.h5", "a.h5")
    values = "a.h5 --field rho --boundary x -o b.h5"
    assert "--axes" in refusal(values, program="enforce_values")

    # Once the flow's axes are known, they serve the density beside it, and so do its sides.
    project("--field u,v --axes t,y,x --bc periodic", source="a.h5", output="b.h5")
    report = step("check_mass", "--density rho --velocity u,v", "b.h5")
    assert report["input"]["sides"]["value"] == "x=periodic,y=periodic"
    assert report["continuity"]["value"] < 1e-10


@pytest.mark.parametrize("files", [1, 10])
def test_an_excerpt_keeps_the_time_at_which_it_starts(files):
    t, x = mesh(np.arange(10) / 10, np.linspace(0, 1, 17))
    for k, part in enumerate(np.split(np.sin(3 * (x - t)), files)):
        save(f"in{k}.h5", u=part)
    inputs = " ".join(f"in{k}.h5" for k in range(files))
    wave = "--boundary sin(3*(x-t))"
    options = f"--field u --axes t,x --spacing 1/16 --location nodes --dt 0.1 {wave}"
    step("enforce_values", f"{options} --frames 5:10", inputs, "a/")
    results = " ".join(map(str, sorted(Path("a").iterdir())))
    assert step("enforce_values", f"{wave} --frames 1:4", results, "b/")["change"] < 1e-12
    results = " ".join(map(str, sorted(Path("b").iterdir())))
    assert step("enforce_values", wave, results, "c/")["change"] < 1e-12


def test_other_files_are_found_from_another_folder(monkeypatch):
    save(u=FLOW)
    save("grid.h5", x=X[:, 0] ** 2)
    Path("elsewhere").mkdir()
    save("elsewhere/grid.h5", x=X[:, 0])
    project("--field u --axes c,x,y --coords grid.h5:x,grid.h5:x", output="a.h5")
    monkeypatch.chdir("elsewhere")
    assert project("", source="../a.h5")["change"] < 1e-9
    assert project("", source="out.h5", output="again.h5")["change"] < 1e-9


@pytest.mark.parametrize(
    "options",
    [
        "--spacing 0.1 --location nodes --solid solid",
        "--spacing 0.1 --location centres --mask fluid --bc y=wall,mask=wall",
        "--spacing 0.1 --location faces --faces high --bc periodic",
        "--spacing 0.1 --scheme box --bc wall",
        "--points points --cells cells",
    ],
)
def test_the_potential_of_a_decomposition_gives_its_curl_again(options):
    solid = np.hypot(X - 3, Y - 3) < 1
    corner = np.arange(N * N).reshape(N, N)[:-1, :-1].ravel()
    is_mesh = "--points" in options
    save(
        u=np.stack(2 * [FLOW.reshape(2, -1) if is_mesh else FLOW]),
        solid=solid * 1.0,
        fluid=1.0 - solid,
        points=np.stack([X.ravel(), Y.ravel()], 1),
        cells=corner[:, None] + [0, N, N + 1, 1],
    )
    axes = "t,c,p" if is_mesh else "t,c,x,y"
    step("decompose_field", f"--field u --axes {axes} {options}", "in.h5", "a.h5")
    step("reconstruct_curl", "", "a.h5", "b.h5")
    expected = load("solenoidal", "b.h5")
    known = np.isfinite(expected)
    assert known.mean() > 0.8 and np.abs(expected[known]).max() > 0.3
    assert_close(load("velocity", "b.h5")[known], expected[known], 1e-9)
