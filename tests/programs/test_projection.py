"""What project_divfree computes, against NumPy."""

import subprocess

import numpy as np
import pytest
from support import (
    assert_close,
    fourier_projection,
    gradient_divergence,
    launcher,
    load,
    mesh,
    noise,
    project,
    refusal,
    relative,
    run,
    save,
    snapshot,
)

PLAIN = "--field u --axes c,x,y --spacing 1"


@pytest.mark.parametrize(("dtype", "bound"), [("f8", 1e-10), ("f4", 1e-6), ("f2", 1e-6)])
@pytest.mark.parametrize("sides", ["open", "wall", "x-=wall,y=wall"])
@pytest.mark.parametrize(("shape", "ranks"), [((33, 20), 1), ((8, 11, 6), 2)])
def test_numpy_gradient_confirms_every_point(shape, ranks, sides, dtype, bound):
    steps = [0.1, 0.25, 3.0][: len(shape)]
    u = noise(len(shape), *shape).astype(dtype)
    save(u=u)
    spacing = ",".join(map(str, steps))
    options = f"--field u --axes c{'xyz'[: len(shape)]} --spacing {spacing} --location nodes"
    report = project(f"{options} --scheme central2 --ends numpy --bc {sides}", ranks)
    v = load()
    assert v.dtype == ("f8" if dtype == "f8" else "f4")
    assert relative(gradient_divergence(v, steps), steps, u, v) <= bound
    before = relative(gradient_divergence(u, steps), steps, u, v)
    assert report["divergence"]["before"] == pytest.approx(before, rel=1e-6)
    assert v[0, 0].any() == (sides == "open")


@pytest.mark.parametrize("ranks", [1, 2, 3, 5, 7])
def test_spectral_equals_numpy_on_more_ranks_than_planes(ranks):
    u = noise(3, 4, 9, 6)
    save(u=u)
    report = project("--field u --axes c,x,y,z --spacing 1,2,0.5 --bc periodic", ranks)
    expected = fourier_projection(u, [1, 2, 0.5])
    assert_close(load(), expected)
    assert report["change"] == pytest.approx(np.linalg.norm(u - expected) / np.linalg.norm(u))
    assert (report["scheme"], report["solver"]) == ("spectral", "direct")
    assert set(report["seconds"]) == {"read", "setup", "solve", "check", "write"}


def test_chebyshev_faces_reach_1e_12_in_the_file():
    x, y = (np.cos(np.linspace(np.pi, 0, n)) for n in (513, 65))
    u, v = noise(513, 64), noise(512, 65, seed=1)
    save(u=u, v=v, x=x, y=y)
    project("--field u,v --axes x,y --coords x,y --bc wall --solver-tol 1e-12", 2)
    dx, dy = mesh(np.diff(x), np.diff(y))
    divergence = np.diff(load("u"), axis=0) / dx + np.diff(load("v"), axis=1) / dy
    assert np.abs(divergence / (np.abs(u).max() / dx + np.abs(v).max() / dy)).max() <= 1e-12


@pytest.mark.parametrize(("faces", "shift"), [("low", -1), ("high", 1)])
def test_one_face_for_each_cell(faces, shift):
    save(u=noise(2, 7, 8))
    project(f"{PLAIN} --location faces --faces {faces} --bc periodic")
    u, v = load()
    assert_close(np.roll(u, shift, 0) - u + np.roll(v, shift, 1) - v, np.zeros((7, 8)))
    assert np.std(u) > 0.5


@pytest.mark.parametrize(
    ("petsc", "solver", "ranks"),
    [
        ("-pc_type gamg", "cg+gamg", 1),
        ("-pc_type gamg", "cg+gamg", 2),
        ("-pc_type hypre", "cg+hypre", 3),
        ("-ksp_type minres -pc_type jacobi", "minres+jacobi", 1),
        ("-ksp_type gmres -pc_type ilu", "gmres+ilu", 1),
        ("-ksp_type cg", "cg+direct", 2),
    ],
)
@pytest.mark.parametrize(
    "problem",
    [
        "--scheme central2 --location nodes --bc x=wall,y=periodic",
        "--scheme central4 --location nodes --bc x=fixed,y=noslip --balance",
        "--scheme box --bc wall",
        "--scheme staggered --bc x=periodic",
    ],
)
def test_iterative_solvers_agree_with_the_direct_one(problem, petsc, solver, ranks):
    save(u=noise(2, 24, 18))
    project(f"{PLAIN} {problem}", output="direct.h5")
    report = project(f"{PLAIN} {problem} -- {petsc}", ranks)
    assert report["solver"] == solver
    assert report["divergence"]["after"] <= 1e-10
    assert_close(load(), load(path="direct.h5"), 1e-7)


def test_solver_failures_are_errors():
    save(u=noise(2, 24, 18))
    arguments = f"in.h5 {PLAIN} -o out.h5"
    assert "did not converge" in refusal(f"{arguments} -- -pc_type none -ksp_max_it 2", 2, code=3)
    assert "passes of the cg+none solver" in refusal(
        f"{arguments} -- -pc_type none -ksp_rtol 0.5", code=3
    )
    assert "spectral" in refusal(f"{arguments} --bc periodic -- -pc_type gamg", 2)
    assert "gmag" in refusal(f"{arguments} -- -pc_type gmag", 2)
    assert "did not use the option -pc_typ" in project(f"{PLAIN} -- -pc_typ gamg")["text"]


@pytest.mark.parametrize("values", ["'4*y*(1-y)*t,0'", "truth", "other.h5:truth"])
def test_boundary_values_are_held(values):
    x, y = mesh(np.linspace(0, 2, 11), np.linspace(0, 1, 9))
    truth = np.array([[4 * y * (1 - y) * t, 0 * x] for t in (1, 3)])
    save(u=truth + 0.1 * noise(*truth.shape), truth=truth, t=[1, 3])
    save("other.h5", truth=truth)
    options = "--field u --axes t,c,x,y --spacing 0.2,0.125 --time t --location nodes"
    report = project(
        f"{options} --bc x-=fixed,y=noslip --boundary-values {values} --reference truth", 2
    )
    v = load()
    assert_close(v[:, :, 0], truth[:, :, 0], 1e-15)
    assert not v[..., [0, -1]].any()
    assert report["error"]["reference_moved"] < 1e-14
    assert report["error"]["after"] < 0.8 * report["error"]["before"]
    assert report["frames"]["flux_after"]["x+"] == pytest.approx([21 / 32, 63 / 32])


def test_fixed_centres_hold_the_extrapolated_flux():
    u = noise(2, 9, 8)
    save(u=u)
    options = f"{PLAIN} --location centres --bc x-=fixed,y=wall"
    project(options)
    assert_close(1.5 * load()[0, 0] - 0.5 * load()[0, 1], 1.5 * u[0, 0] - 0.5 * u[0, 1])
    project(f"{options} --boundary-values x+y,0")
    assert_close(1.5 * load()[0, 0] - 0.5 * load()[0, 1], np.arange(8) + 0.5)


def test_scaled_channels_are_projected_in_physical_units():
    physical = noise(3, 8, 6)
    scale, offset = np.array([7, 0.01, -3])[:, None, None], np.array([1, -2, 5])[:, None, None]
    truth = fourier_projection(physical[[2, 0]], [1, 1])
    save(
        u=(physical - offset) / scale,
        physical=truth,
        stored=(truth - offset[[2, 0]]) / scale[[2, 0]],
    )
    options = (
        "--field u[c=2,0] --axes c,x,y --spacing 1 --bc periodic --scale 7,0.01,-3 --offset 1,-2,5"
    )
    for reference in ("stored", "physical --unscaled reference"):
        assert project(f"{options} --reference {reference}")["error"]["after"] < 1e-13
        assert_close((load() * scale + offset)[[2, 0]], truth)
        assert_close(load()[1], load(path="in.h5")[1], 0)


def test_the_reference_is_measured_and_changes_nothing():
    stream = noise(16, 16)
    across_x, across_y = np.roll(stream, -1, 1) - stream, stream - np.roll(stream, -1, 0)
    truth = np.array([across_x + np.roll(across_x, -1, 0), across_y + np.roll(across_y, -1, 1)]) / 2
    u = truth + 0.001 * noise(2, 16, 16, seed=1)
    save(u=u, truth=truth)
    report = project(f"{PLAIN} --bc periodic --location centres --reference truth")
    expected = fourier_projection(u, [1, 1])
    assert_close(load(), expected)
    fields = {"before": u, "after": expected, "reference_moved": fourier_projection(truth, [1, 1])}
    for key, field in fields.items():
        assert report["error"][key] == pytest.approx(
            np.linalg.norm(field - truth) / np.linalg.norm(truth)
        )
    assert report["error"]["reference_moved_by"]["box"] < 1e-14
    assert "--scheme box suits" in report["text"]
    assert "made the error larger" in report["text"]


def test_max_change_guards_every_frame_and_the_report_finds_the_worst():
    u = np.ones((5, 2, 2, 8, 8))
    u[3, 1, 0, 5, 2] = 3
    save(u=u)
    options = "--field u --axes n,t,c,x,y --spacing 0.5 --origin 10,20 --bc periodic --scheme box"
    report = project(f"{options} --max-change 0.1 --vtk a.pvd", 2, code=1)
    assert report["change"] < 0.1 < report["worst"]["change"]["value"]
    assert report["worst"]["change"]["label"] == "sample 3, frame 1"
    assert report["worst"]["divergence"]["place"] == pytest.approx([12.5, 21], abs=0.25)
    assert sorted(map(str, snapshot())) == ["in.h5", "report.json"]
    assert project(f"{options} --max-change 0.2")["written"]


def test_bad_frames_can_be_left_as_they_are():
    u = noise(4, 2, 8, 6)
    u[2, 1, 3, 3] = np.inf
    save(u=u)
    options = "--field u --axes t,c,x,y --spacing 1 --bc periodic --skip-bad-frames"
    assert project(options, 2)["skipped"] == ["frame 2"]
    assert_close(load()[2], u[2], 0)
    assert_close(load()[3], fourier_projection(u[3], [1, 1]))


def test_the_saved_multiplier_is_the_potential_of_the_correction():
    x, y = mesh(*2 * [np.arange(16) * np.pi / 8])
    save(u=[[np.cos(x) * np.sin(2 * y), 2 * np.sin(x) * np.cos(2 * y)]])
    project("--field u --axes n,c,x,y --spacing pi/8 --bc periodic --save-multiplier", 2)
    assert_close(load("divfree/multiplier"), [-np.sin(x) * np.sin(2 * y)])


def test_tighter_sides_are_suggested_and_not_applied():
    x, y = mesh(np.arange(32) * np.pi / 16, np.linspace(0, np.pi, 17))
    save(u=[np.sin(x + 1) * np.cos(y), -np.cos(x + 1) * np.sin(y)])
    options = "--field u --axes c,x,y --spacing pi/16"
    report = project(options)
    assert report["input"]["sides"] == {"value": "x=open,y=open", "source": "assumed"}
    assert "add x=periodic to" in report["text"]
    assert "add y-=wall,y+=wall to" in report["text"]
    text = project(f"{options} --location nodes --bc x=wall,y=periodic")["text"]
    assert "flows through side x-" in text
    assert "jumps between the two ends of axis y" in text


def test_a_dry_run_reads_and_writes_nothing_else():
    save(u=noise(2, 8, 8))
    before = snapshot()
    result = run(f"in.h5 {PLAIN} -o out.h5 --vtk a.pvd --dry-run")
    assert result.returncode == 0
    assert "nodes  [assumed]" in result.stdout
    assert "MB on each rank" in result.stdout
    assert snapshot() == before


def test_bad_reference_frames_are_left_out_of_the_error_and_said_so():
    u, truth = noise(2, 2, 6, 6), noise(2, 2, 6, 6, seed=1)
    truth[0] = np.nan
    save(u=u, truth=truth)
    options = "--field u --axes t,c,x,y --spacing 1 --reference truth --skip-bad-frames"
    report = project(options)
    assert report["frames"]["error_before"] == [None, report["error"]["before"]]
    assert "left out of the error" in report["text"]
    assert "error" not in project(f"{options} --frames 0")


def test_lone_runs_share_no_temporary_folder(monkeypatch):
    if b") 4." not in subprocess.check_output([launcher(2)[0], "--version"]):
        pytest.skip("only Open MPI 4 removes the folder that other runs use")
    save(u=noise(2, 8, 8))
    monkeypatch.setenv("TMPDIR", "in.h5")
    project("--field u --axes c,x,y --spacing 1")
