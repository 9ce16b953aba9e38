"""Masks and staircase solids under the volumes, against flux balances written out in NumPy."""

import h5py
import numpy as np
import pytest
from support import assert_close, least_change, load, mesh, noise, project, refusal, save
from vtk_support import read_series, values_and_positions

STAIRCASE = "--spacing 1 --surface staircase --norm volume"
CENTRES = f"--field u --axes c,x,y --location centres {STAIRCASE}"
FACES = f"--field u,v --axes x,y {STAIRCASE}"


def closed_balance(u, fluid):
    """The balance of central2 on centres, with no flux through the sides or out of the fluid."""
    total = 0
    for axis, values in enumerate(np.where(fluid, u, 0)):
        open_face = np.delete(fluid, 0, axis) & np.delete(fluid, -1, axis)
        flux = open_face * (np.delete(values, 0, axis) + np.delete(values, -1, axis)) / 2
        total = total + np.diff(flux, axis=axis, prepend=0, append=0)
    return total


def block(n=8):
    solid = np.zeros((n, n), bool)
    solid[3:5, 3:5] = True
    return solid


def ring():
    solid = np.zeros((7, 7), bool)
    solid[2:5, 2:5] = True
    solid[3, 3] = False
    return solid


@pytest.mark.parametrize("ranks", [1, 2, 3])
@pytest.mark.parametrize("solid", [block(), ring()])
def test_a_closed_box_with_a_solid_equals_least_squares(solid, ranks):
    u = noise(2, *solid.shape)
    save(u=np.where(solid, np.nan, u), solid=solid)
    assert project(f"{CENTRES} --solid solid --bc wall", ranks)["scheme"] == "central2"
    expected = least_change(np.where(solid, 0, u), lambda v: closed_balance(v, ~solid))
    assert_close(load(), expected, 1e-8)
    assert not load()[:, solid].any()


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("solid", [block(), ring()])
def test_faces_of_a_solid_become_walls(solid, ranks):
    n = len(solid)
    save(u=noise(n + 1, n), v=noise(n, n + 1, seed=1), sdf=np.where(solid, -1, 1))
    project(f"{FACES} --solid 'sdf<0' --bc wall", ranks)
    u, v = load("u"), load("v")
    assert_close(np.diff(u, axis=0) + np.diff(v, axis=1), np.zeros((n, n)), 1e-9)
    assert not any(faces[solid].any() for faces in (u[1:], u[:-1], v[:, 1:], v[:, :-1]))
    assert np.std(u) > 0.3


@pytest.mark.parametrize("ranks", [1, 2, 3])
def test_densities_of_1_and_1000_beside_a_solid(ranks):
    solid, u = block(), noise(2, 8, 8)
    density = np.where(mesh(np.arange(8), np.arange(8))[1] < 4, 1000.0, 1.0)
    save(u=u, solid=solid, rho=density)
    project(f"{CENTRES} --solid solid --density rho --bc wall", ranks)
    expected = least_change(
        np.where(solid, 0, u), lambda v: closed_balance(density * v, ~solid), density
    )
    assert_close(load(), expected, 1e-5)
    assert (
        np.abs(closed_balance(density * load(), ~solid)).max()
        < 1e-10 * 2 * np.abs(density * u).max()
    )


@pytest.mark.parametrize("ranks", [1, 2, 3])
def test_an_open_mask_drops_balances_and_passes_other_values_through(ranks):
    x, y = mesh(np.arange(12), np.arange(11))
    inside = np.hypot(x - 5.5, y - 5) < 4.6
    u = np.where(inside, noise(2, 12, 11), -999)
    u[:, 0, 0] = np.nan
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("u", data=u).attrs["_FillValue"] = -999.0
        file["mask"] = 0.2 + 0.5 * inside
    report = project(f"{CENTRES} --mask mask", ranks)
    whole = np.all([np.roll(inside, step, axis) for step in (-1, 0, 1) for axis in (0, 1)], axis=0)
    expected = least_change(
        np.where(inside, u, 0),
        lambda v: (np.gradient(v[0], axis=0) + np.gradient(v[1], axis=1))[whole],
    )
    assert_close(load(), np.where(inside, expected, u), 1e-8)
    assert abs(report["flux"]["mask"]["after"]) < 1e-8 < abs(report["flux"]["mask"]["before"])

    project(f"{CENTRES} --mask mask --bc mask=wall", ranks)
    expected = least_change(np.where(inside, u, 0), lambda v: closed_balance(v, inside))
    assert_close(load(), np.where(inside, expected, u), 1e-8)
    assert "index [0, 0, 0]" in refusal(f"in.h5 {CENTRES} --solid 'mask>0.5' -o new.h5", ranks)


@pytest.mark.parametrize("ranks", [1, 2])
def test_mask_and_solid_together_may_differ_from_sample_to_sample(ranks):
    u = noise(3, 2, 8, 8)
    solid = np.array([np.roll(block(), k, 0) for k in (0, 2, 2)])
    inside = np.ones((3, 8, 8), bool)
    inside[1:, :, 6:] = False
    save(u=u, solid=solid, inside=inside)
    options = f"--field u --axes n,c,x,y --location centres {STAIRCASE} --bc wall,mask=wall"
    project(f"{options} --solid solid --mask inside --vtk a.pvd", ranks)
    for k, fluid in enumerate(inside & ~solid):
        expected = least_change(u[k] * fluid, lambda v, fluid=fluid: closed_balance(v, fluid))
        assert_close(load()[k], np.where(inside[k], expected, u[k]), 1e-8)
        assert_close(
            values_and_positions(read_series(f"a_s000{k}.pvd")[0], "fluid")[0], fluid.T.ravel()
        )


@pytest.mark.parametrize("ranks", [1, 2, 3])
def test_each_region_has_its_own_balance(ranks):
    solid = np.zeros((6, 7), bool)
    solid[:, 3] = True
    u = np.ones((7, 7))
    u[-1, :3], u[-1, 4:] = 1.25, 0.75
    save(u=u, v=noise(6, 8), solid=solid)
    options = f"{FACES} --solid solid --bc x=fixed,y=wall"
    message = refusal(f"in.h5 {options} -o out.h5", ranks)
    assert "(0.5, 0.5, 0) has no open side, yet a net flux of 0.75 leaves" in message
    assert "x- (fixed) -3, x+ (fixed) 3.75" in message
    project(f"{options} --balance", ranks)
    assert_close(load("u")[[0, -1]], 2 * [[1.125] * 3 + [0] + [0.875] * 3])


def test_thin_walls_fall_back_on_multigrid():
    solid = np.zeros((96, 96), bool)
    solid[4::8, :-2] = solid[8::8, 2:] = True
    save(u=noise(97, 96), v=noise(96, 97, seed=1), solid=solid | (noise(96, 96, seed=2) > 0.8))
    assert project(f"{FACES} --solid solid --bc wall")["solver"] == "fcg+aggregation"
    assert_close(np.diff(load("u"), axis=0) + np.diff(load("v"), axis=1), np.zeros((96, 96)), 1e-9)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--solid solid --scheme spectral", "scheme spectral cannot"),
        ("--solid small", "disagrees"),
        ("--solid 'solid=1'", "=="),
        ("--solid solid --bc solid=open", "no meaning"),
        ("--bc mask=wall", "does not have"),
        ("--mask u", "where 1 is needed"),
    ],
)
def test_refusals(options, cause):
    save(u=noise(2, 8, 8), solid=block(), small=ring())
    assert cause in refusal(f"in.h5 {CENTRES} {options} -o out.h5")
