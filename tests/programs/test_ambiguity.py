"""Files that invite a misreading are read rightly, or else refused."""

import h5py
import layout_writers as writers
import numpy as np
import pytest
import xarray
from flows import flow, grid_lines
from support import assert_close, load, mesh, noise, project, refusal, save

X, Y = LINES = grid_lines((24, 20))
U = flow(LINES)
SQUARE = {"x": np.arange(16) / 8, "y": np.arange(16) / 5}
V = flow(list(SQUARE.values()))[0]
BLOB = np.exp(-(np.hypot(*mesh(X, Y - 2)) ** 2))


def stated(u, lines, options="", **others):
    save("plain.h5", u=u, x=lines[0], y=lines[1], **others)
    axes = "c,x,y" if u.ndim == 3 else "t,c,x,y"
    project(f"--field u --axes {axes} {options}", source="plain.h5", output="stated.h5")
    return load("u", "stated.h5")


def labelled(path="in.h5", coordinates=SQUARE, **variables):
    xarray.Dataset(variables, coordinates).to_netcdf(path)


def test_a_batch_of_two_is_not_taken_for_the_components():
    padded = np.concatenate([U[:2], 0 * U[:2, :1]], axis=1)
    save(velocity=writers.last(padded), x=X, y=Y)
    project("")
    assert_close(writers.first(load("velocity"))[:, :2], stated(U[:2], LINES))


def test_a_step_count_is_not_taken_for_the_time():
    save(pred=U, x=X, y=Y, step=[0, 10, 20], time=[0, 0.1, 0.2])
    assert project("")["frames"]["time"] == [0, 0.1, 0.2]
    save(pred=U, x=X, y=Y, step=[0, 10, 20], dt=0.1)
    assert project("")["frames"]["time"] == [0, 0.1, 0.2]
    frames = {"step": [0, 10, 20], "time": ("step", [0, 0.1, 0.2]), "x": X, "y": Y}
    labelled(
        coordinates=frames, **{name: (("step", "x", "y"), U[:, c]) for c, name in enumerate("uv")}
    )
    assert project("")["frames"]["time"] == [0, 0.1, 0.2]


def test_each_variable_has_its_own_order_of_dimensions():
    rho = 2 + np.sin(noise(16, 16))
    labelled(u=(("x", "y"), V[0]), v=(("y", "x"), V[1].T), rho=(("y", "x"), rho.T))
    project("--density rho")
    assert_close(
        [load("u"), load("v").T], stated(V, list(SQUARE.values()), "--density rho", rho=rho), 1e-9
    )
    with xarray.open_dataset("in.h5") as data:
        data.transpose("y", "x").to_netcdf("turned.nc")
        data.isel(y=slice(None, None, -1)).to_netcdf("falling.nc")
    assert project("--reference turned.nc:u,turned.nc:v")["error"]["before"] == 0
    assert "same order" in refusal("in.h5 --reference falling.nc:u,falling.nc:v")


@pytest.mark.parametrize("engine", ["netcdf4", "h5netcdf"])
def test_new_fields_of_a_square_netcdf_file_keep_their_dimensions(engine):
    x, y = mesh(*SQUARE.values())
    labelled(psi=(("y", "x"), (x * y).T))
    project("", program="reconstruct_curl")
    with xarray.open_dataset("out.h5", engine=engine) as data:
        assert_close(data.velocity.transpose(..., "x", "y"), [x, -y])


def test_a_solid_in_a_netcdf_file_is_asked_about():
    labelled(u=(("x", "y"), V[0]), v=(("x", "y"), V[1]), solid=(("x", "y"), V[0] > 1))
    assert "--solid solid" in refusal("in.h5 -o out.h5")


def test_true_positions_go_before_indices():
    x, y = mesh(*SQUARE.values())
    indices = {"x": np.arange(16), "y": np.arange(16)}
    parts = {name: (("x", "y"), V[c]) for c, name in enumerate("uv")}
    labelled(coordinates={**indices, "xc": (("x", "y"), x), "yc": (("x", "y"), y)}, **parts)
    project("")
    assert_close([load("u"), load("v")], stated(V, list(SQUARE.values())))
    labelled(
        coordinates={**indices, "lon": (("x", "y"), 30 * x), "lat": (("x", "y"), 30 * (x + y))},
        **parts,
    )
    assert "curvilinear" in refusal("in.h5 -o new.h5")


@pytest.mark.parametrize(("names", "cause"), [(("r", "phi"), "radius"), (("kx", "ky"), "spectral")])
def test_other_axes_that_are_no_lengths(names, cause):
    labelled(
        coordinates=dict(zip(names, SQUARE.values())),
        u=(tuple(names), V[0]),
        w=(tuple(names), V[1]),
    )
    assert cause in refusal("in.h5 -o out.h5")


def test_options_that_name_the_files_own_geometry_change_nothing():
    writers.netcdf("in.h5", U, LINES)
    with h5py.File("in.h5", "r+") as file:
        file["time"].attrs["units"] = "hours since 2000-01-01"
    project("", output="silent.h5")
    for options in "--coords x,y --time time", "--spacing 0.125,0.1875":
        assert project(options)["frames"]["time"] == list(3600 * writers.TIMES)
        assert_close(load("V"), load("V", "silent.h5"), 1e-9)


def test_files_that_count_from_their_own_dates_form_one_series():
    for day in (1, 2):
        times = np.datetime64(f"2020-03-0{day}") + np.array([0, 6], "m8[h]")
        labelled(
            f"{day}.nc", {"time": times, "x": X, "y": Y}, rho=(("time", "x", "y"), [BLOB, BLOB])
        )
    assert project("", source="1.nc 2.nc", program="check_mass")["frames"]["time"] == [0, 6, 24, 30]


def test_files_side_by_side_must_share_their_times_and_may_be_staggered():
    labelled("u.nc", {"t": [0, 1, 2], "x": X - 0.0625, "y": Y}, u=(("t", "x", "y"), U[:, 0]))
    labelled("v.nc", {"t": [0, 1, 2], "x": X, "y": Y - 0.09375}, v=(("t", "x", "y"), U[:, 1]))
    report = project("", source="u.nc v.nc", output="out/")
    assert report["input"]["grid"]["value"].startswith("x: 24 cells on [-1.0625,")
    labelled("v.nc", {"t": [5, 6, 7], "x": X, "y": Y - 0.09375}, v=(("t", "x", "y"), U[:, 1]))
    assert "disagree" in refusal("u.nc v.nc -o new/")


@pytest.mark.parametrize(
    ("program", "datasets"),
    [
        ("check_mass", {"rho": np.ones((6, 6, 24, 20)), "t": np.arange(6), "x": X, "y": Y}),
        ("check_mass", {"rho": np.ones((6, 5, 24, 20)), "x": X, "y": Y}),
        ("enforce_mass", {"pred": np.ones((7, 5, 24, 20)), "t": np.arange(7), "x": X, "y": Y}),
        ("enforce_mass", {"rho": np.ones((6, 24, 20)), "t": np.arange(6), "x": X}),
        (
            "project_divfree",
            {"pred": np.stack(10 * [writers.last(U[:1, [0, 1, 0]])], 3), "dx": 0.15},
        ),
        (
            "project_divfree",
            {**dict(zip("uv", np.repeat(np.moveaxis(U, 0, -1), 8, -1))), "t": X, "x": X, "y": Y},
        ),
    ],
)
def test_axes_that_might_be_others_are_asked_for(program, datasets):
    save(**datasets)
    assert "--axes" in refusal("in.h5", program=program)


def test_a_prediction_with_components_is_checked_as_a_flow_whatever_its_divergence():
    save(pred=U * np.array([1.5, 1])[:, None, None], x=X, y=Y)
    assert "x = /pred[c=0]" in project("", code=1, program="check_mass")["text"]


def test_samples_in_groups_are_not_a_series_for_having_a_time():
    save(
        **{
            f"sample_{k}/{name}": values
            for k in (1, 2)
            for name, values in {"rho": k * BLOB, "x": X, "y": Y, "time": k}.items()
        }
    )
    project("--mass 1", program="enforce_mass")
    assert project("", source="out.h5", program="check_mass")["mass"] == 2 * [[pytest.approx(1)]]


def test_a_guess_is_tested_in_a_later_group_too():
    first = {"pred": U[0].swapaxes(1, 2), "x": X, "y": Y}
    groups = enumerate([first, {"pred": V.swapaxes(1, 2), **SQUARE}])
    save(**{f"run_{k}/{name}": values for k, group in groups for name, values in group.items()})
    assert "--axes c,y,x" in refusal("in.h5 -o out.h5")


def test_one_plane_of_a_cutout_and_steps_named_after_other_axes():
    writers.jhtdb(
        "in.h5", np.concatenate([U, 0 * U[:, :1]], axis=1)[..., None], [X, Y, np.zeros(1)]
    )
    project("")
    assert_close(load("Velocity_0010")[0].T[:2], stated(U[1], LINES))
    save(u=U[0, 0], w=U[0, 1])
    with h5py.File("in.h5", "r+") as file:
        file.attrs.update(DX=0.125, DZ=0.1875)
    project("")
    assert_close([load("u"), load("w")], stated(U[0], LINES))


def test_remedies_name_the_right_channels_and_axis():
    save(u=U[0, [0, 0, 1]])
    assert "[c=0,2]" in refusal("in.h5 --axes c,x,z --spacing 1")
    save(u=U[0, :, :, ::-1].swapaxes(1, 2))
    assert "Axis y may run" in project("--axes c,y,x --spacing 0.125,0.1875 --force")["text"]
