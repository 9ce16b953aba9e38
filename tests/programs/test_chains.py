"""One program after another: each reads the record of the last, and loses nothing of it."""

import h5py
import numpy as np
import pytest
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
