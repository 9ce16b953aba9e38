"""A field with a halo gives what the same field without one gives."""

import shlex

import numpy as np
import pytest
from support import assert_close, fourier_projection, load, mesh, noise, project, refusal, save

GRID = "--axes c,x,y --location centres"


def wrapped(values, *layers):
    """Adds copies round the last axes."""
    widths = [np.broadcast_to(n, 2) for n in (0,) * (values.ndim - len(layers)) + layers]
    return np.pad(values, widths, "wrap")


def run(batch, command):
    return batch.run(shlex.split(command))


def succeed(batch, program, options, source="in.h5", output="out.h5"):
    code, text = run(batch, f"{program} {source} -o {output} --overwrite {options}")
    assert code == 0, text
    return text


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_periodic_halo_gets_copies_of_the_corrected_values(ranks):
    u = noise(2, 12, 10)
    stored = np.pad(u, [(0, 0), (3, 3), (1, 2)], constant_values=np.nan)
    # The halo's own coordinates wrap round, and y descends.
    x, y = wrapped(np.arange(12) * 0.5, 3), np.arange(13) * 0.3
    save(u=stored[..., ::-1], x=x, y=y[::-1])
    project(f"{GRID} --bc periodic --crop x=3,y-=1,y+=2", ranks)
    assert_close(load()[..., ::-1], wrapped(fourier_projection(u, (0.5, 0.3)), 3, (1, 2)))
    assert project("", source="out.h5", output="again.h5")["change"] < 1e-12


def test_other_halos_keep_their_values_and_companions_are_cropped_too(batch):
    u, rho = noise(2, 14, 13), 2 + np.tanh(noise(14, 13))
    options = f"{GRID} --field u --spacing 1 --bc x=periodic,y=wall --density rho --save-multiplier"
    save("bare.h5", u=u[:, 2:-2, 2:-2], rho=rho[2:-2, 2:-2])
    succeed(batch, "project_divfree", options, "bare.h5", "expected.h5")
    save(u=u, rho=rho)
    succeed(batch, "project_divfree", f"{options} --crop 2")
    assert_close(load()[..., 2:-2], wrapped(load("u", "expected.h5"), 2, 0), 1e-9)
    assert (load()[..., [0, 1, -2, -1]] == u[..., [0, 1, -2, -1]]).all()
    assert np.isnan(load("divfree/multiplier")[:, :2]).all()


@pytest.mark.parametrize(
    ("program", "options", "name"),
    [
        ("decompose_field", "--field u --axes t,x,y,c", "solenoidal"),
        ("reconstruct_curl", "--field rho --axes t,x,y", "velocity"),
        ("reconstruct_curl", "--field rho --axes t,x,y --scheme staggered", "velocity"),
        ("enforce_mass", "--density rho --axes t,x,y --mass 100", "rho"),
        ("enforce_values", "--field rho --axes t,x,y --dt 1 --initial 'sin(x)+y'", "rho"),
    ],
)
def test_every_program_crops(batch, program, options, name):
    u, rho = noise(3, 9, 8, 2), 5 + noise(3, 9, 8)
    options += " --spacing 0.5 --bc periodic --endpoint distinct"
    save("bare.h5", u=u, rho=rho)
    succeed(batch, program, options, "bare.h5", "expected.h5")
    save(u=wrapped(u, 2, 2, 0), rho=wrapped(rho, 2, 2))
    succeed(batch, program, f"{options} --crop 2")
    expected = load(name, "expected.h5")
    assert_close(load(name), wrapped(expected, *(2, 2, 0)[: expected.ndim - 1]))


def test_a_flattened_lattice_with_a_repeated_end(batch):
    u = noise(2, 8, 8)
    x, y = mesh(np.arange(11.0), np.arange(11.0))
    save(u=wrapped(u, (1, 2), (1, 2)).reshape(2, -1).T, x=x.ravel(), y=y.ravel())
    options = "--bc periodic --location nodes"
    assert "--crop x=1,y=1" in run(batch, f"project_divfree in.h5 {options}")[1]
    succeed(batch, "project_divfree", f"{options} --crop 1")
    expected = wrapped(fourier_projection(u, (1, 1)), (1, 2), (1, 2))
    assert_close(load().T.reshape(2, 11, 11), expected)


def vortices(cells, layers):
    x, y = mesh(*[2 * np.pi * (np.arange(-layers, cells + layers) + 0.5) / cells] * 2)
    return np.array([np.sin(x + 0.4) * np.cos(y + 1), -np.cos(x + 0.4) * np.sin(y + 1)])


@pytest.mark.parametrize(("layers", "ranks"), [(1, 1), (3, 3), (8, 1)])
def test_a_periodic_axis_notices_its_halo(layers, ranks):
    u = vortices(32, layers)
    save(u=u + 1e-3 * noise(*u.shape))
    message = refusal(f"in.h5 {GRID} --spacing 1 --bc periodic -o out.h5", ranks)
    assert f"--crop x={layers},y={layers}" in message


def test_the_crop_that_is_named_includes_the_one_given(batch):
    save(u=vortices(32, 3))
    command = f"project_divfree in.h5 {GRID} --spacing 1 --bc periodic"
    assert "--crop x=3,y=3" in run(batch, f"{command} --crop 2")[1]
    assert run(batch, f"{command} --crop 0")[0] == 0


def test_a_halo_that_was_never_filled_is_noted(batch):
    save(u=np.pad(vortices(32, 0), [(0, 0), (2, 2), (2, 2)]))
    text = succeed(batch, "project_divfree", f"{GRID} --spacing 1 --bc periodic")
    assert "never filled, pass --crop x=2,y=2" in text


@pytest.mark.parametrize("location", ["centres", "nodes"])
def test_short_waves_are_no_halo(batch, location):
    x, y = mesh(*[2 * np.pi * np.arange(32 + (location == "nodes")) / 32] * 2)
    for waves in range(1, 17):
        save(u=np.array([np.sin(waves * y + 1), np.cos(waves * x + 2)]))
        succeed(
            batch,
            "project_divfree",
            f"--axes c,x,y --spacing 1 --bc periodic --location {location}",
        )


def test_a_halo_gives_no_false_violation_of_mass(batch):
    x, t = (np.arange(-3, 35) + 0.5) / 32, np.linspace(0, 0.5, 6)
    wave = 1 + 0.5 * np.cos(2 * np.pi * (x[:, None] - t[:, None, None])) + 0 * x
    save(rho=wave, even=1 + 0 * wave, u=np.moveaxis([vortices(32, 3)] * 6, 1, -1), x=x, y=x, t=t)
    command = "check_mass in.h5 --axes t,x,y --bc periodic --location centres"
    for fields in "--density rho", "--density even --velocity u":
        code, text = run(batch, f"{command} {fields}")
        assert code == 2 and "halo" in text
        assert run(batch, f"{command} {fields} --crop 3")[0] in (0, 4)


@pytest.mark.parametrize(
    ("crop", "cause"),
    [("4", "needs 2"), ("z=1", "does not have"), ("1.5", "whole number"), ("x=-1", "whole number")],
)
def test_bad_crops(batch, crop, cause):
    save(u=noise(2, 9, 9))
    code, text = run(batch, f"project_divfree in.h5 {GRID} --spacing 1 --crop {crop}")
    assert code == 2 and cause in text


def test_a_mesh_has_no_halo(batch):
    save(points=noise(30, 2), u=noise(30, 2, seed=1))
    assert "--crop is for rectilinear grids" in run(batch, "project_divfree in.h5 --crop 1")[1]


def test_a_bad_value_is_named_by_its_stored_index(batch):
    u = noise(2, 9, 9)
    u[1, 3, 5] = np.inf
    save(u=u)
    assert "[1, 3, 5]" in run(batch, f"project_divfree in.h5 {GRID} --spacing 1 --crop 2")[1]
