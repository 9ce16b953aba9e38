"""Small inputs on which projections commonly go wrong."""

import numpy as np
import pytest
from support import (
    assert_close,
    fourier_divergence,
    load,
    mesh,
    noise,
    project,
    refusal,
    relative,
    save,
)

PLAIN = "--field u --axes c,x,y --spacing 1"
PERIODIC = f"{PLAIN} --bc periodic"
I, J = mesh(np.arange(8), np.arange(8))  # noqa: E741


@pytest.mark.parametrize("scheme", ["spectral", "central2", "central4", "box", "staggered"])
def test_a_wave_along_its_own_direction_is_removed_whole(scheme):
    save(u=[np.sin(np.pi * I / 2), 0 * J])
    project(f"{PERIODIC} --scheme {scheme}")
    assert_close(load(), np.zeros((2, 8, 8)))


@pytest.mark.parametrize("scheme", ["spectral", "central2"])
def test_the_second_measure_flags_a_checkerboard(scheme):
    save(u=[(-1.0) ** I, 0 * J])
    report = project(f"{PERIODIC} --scheme {scheme}")
    assert report["divergence"]["after"] == 0
    assert report["divergence"]["second"] == {"scheme": "box", "before": 2, "after": 2}
    assert "box still sees" in report["text"]


def test_the_nyquist_mode_does_not_shrink():
    i, j = mesh(np.arange(4), np.arange(4))
    u = np.array([(-1.0) ** i * np.cos(np.pi * j / 2), 0 * j])
    save(u=u + [np.sin(np.pi * i / 2), 0 * j])
    project(PERIODIC)
    project(PERIODIC, source="out.h5", output="twice.h5")
    assert_close(load(), u)
    assert_close(load(path="twice.h5"), u)


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("phase", [0, np.pi / 2])
def test_taylor_green_with_both_ends_stored_is_unchanged(phase, ranks):
    x, y = mesh(*2 * [np.linspace(0, 2 * np.pi, 9) + phase])
    u = np.array([np.sin(x) * np.cos(y), -np.cos(x) * np.sin(y)])
    save(u=u)
    options = "--field u --axes c,x,y --spacing pi/4 --bc periodic"
    for hint in ("--location nodes", "--endpoint repeated"):
        project(f"{options} {hint}", ranks)
        assert_close(load(), u)
    assert "--endpoint" in refusal(f"in.h5 {options} -o new.h5", ranks)


def test_symmetric_centres_are_not_taken_for_repeated_ends():
    x, y = mesh(*2 * [(np.arange(8) + 0.5) * np.pi / 4])
    u = np.array([np.cos(y), np.cos(x)])
    save(u=u + [np.cos(x), 0 * y])
    report = project(f"{PERIODIC} --location centres")
    assert report["input"]["ends"]["value"] == "x=distinct,y=distinct"
    assert_close(load(), u)


@pytest.mark.parametrize("scheme", ["spectral", "central2", "central4", "box"])
def test_a_diagonal_shear_wave_is_unchanged(scheme):
    wave = np.sin(np.pi * (I + J) / 4)
    save(u=[wave, -wave])
    project(f"{PERIODIC} --scheme {scheme}")
    assert_close(load(), [wave, -wave])


@pytest.mark.parametrize("sides", ["open", "periodic"])
def test_uniform_flow_is_unchanged(sides):
    save(u=np.ones((2, 8, 8)))
    assert project(f"{PLAIN} --bc {sides}")["change"] == 0
    assert_close(load(), np.ones((2, 8, 8)), 0)


def test_float32_gives_the_same_relative_result_at_any_magnitude():
    results = []
    for factor in (1e-6, 1, 1e6):
        u = (noise(2, 16, 12) * factor).astype(np.float32)
        save(u=u)
        report = project(PERIODIC)
        v = load()
        written = relative(fourier_divergence(v, [1, 1]), [1, 1], u, v)
        assert v.dtype == np.float32
        assert 1e-9 < written < 1e-6
        assert report["divergence"]["after"] == pytest.approx(written, rel=1e-4)
        results.append(v / factor)
    assert_close(results[0], results[1], 2e-6)
    assert_close(results[2], results[1], 2e-6)


@pytest.mark.parametrize("factor", [1e-200, 1e200])
def test_float64_works_where_squares_leave_its_range(factor):
    save(u=noise(2, 8, 8))
    expected = project(PLAIN, output="one.h5")
    save(u=noise(2, 8, 8) * factor)
    assert project(PLAIN)["change"] == pytest.approx(expected["change"])
    assert_close(load() / factor, load(path="one.h5"))


@pytest.mark.parametrize("sides", ["open", "periodic", "wall", "fixed --balance"])
def test_zero_and_projected_fields_need_no_pass(sides):
    options = f"{PLAIN} --location nodes --bc {sides}"
    save(u=np.zeros((2, 8, 8)))
    report = project(options)
    assert (report["passes"], report["change"], report["divergence"]["after"]) == (0, 0, 0)
    assert not load().any()

    save(u=noise(2, 8, 8))
    project(options, output="once.h5")
    assert project(options, source="once.h5")["passes"] == 0
    assert_close(load(), load(path="once.h5"), 1e-14)


@pytest.mark.parametrize("ranks", [1, 2, 3])
def test_nan_is_refused_with_its_dataset_and_index(ranks):
    v = noise(3, 8, 7)
    v[2, 6, 1] = np.nan
    save(u=noise(3, 8, 7), v=v)
    arguments = f"in.h5 --field u,v --axes t,y,x --spacing 1 -o out.h5 --ranks-per-frame {ranks}"
    assert "/v in 'in.h5' holds NaN at index [2, 6, 1]" in refusal(arguments, ranks)


@pytest.mark.parametrize("location", ["nodes", "centres", "faces"])
def test_an_imbalance_is_refused_or_balanced_alike_on_any_ranks(location):
    nodes, faces = location == "nodes", location == "faces"
    u, v = 0.1 * noise(10 + faces, 8 + nodes), 0.1 * noise(10, 8 + nodes + faces, seed=1)
    weights = np.r_[0.5, np.ones(7), 0.5] / 8 if nodes else np.ones(8) / 8
    u[:2] = u[0] - u[0] @ weights + 1
    u[-2:] = u[-1] - u[-1] @ weights + 0.9
    save(u=u, v=v)
    options = f"--field u,v --axes x,y --spacing 1/8 --location {location} --bc x=fixed,y=wall"
    results = []
    for ranks in (1, 2, 3):
        message = refusal(f"in.h5 {options} -o new.h5", ranks)
        assert "net flux of 0.1 enters" in message
        assert "x- (fixed) -1, x+ (fixed) 0.9" in message
        report = project(f"{options} --balance", ranks)
        assert report["fixed"]["imbalance"] == pytest.approx(-0.1)
        assert report["flux"]["x-"]["after"] == pytest.approx(-0.95)
        assert report["flux"]["x+"]["after"] == pytest.approx(0.95)
        results.append(np.r_[load("u").ravel(), load("v").ravel()])
    assert_close(results[1], results[0])
    assert_close(results[2], results[0])


def test_an_imbalance_of_float32_rounding_needs_no_permission():
    inflow = 1 + 0.1 * noise(8)
    u = np.vstack([inflow, noise(7, 8), np.full(8, inflow.mean())])
    options = "--field u,v --axes x,y --spacing 1 --bc x=fixed,y=wall"
    save(u=u.astype(np.float32), v=noise(8, 9).astype(np.float32))
    assert 0 < abs(project(options)["fixed"]["imbalance"]) < 1e-6
    save(u=u.astype(np.float32).astype(float), v=noise(8, 9))
    assert "net flux" in refusal(f"in.h5 {options} -o new.h5")


@pytest.mark.parametrize("ranks", [1, 3])
def test_edge_cells_at_walls_are_divergence_free(ranks):
    save(u=noise(2, 9, 8))
    project(f"{PLAIN} --location centres --bc wall", ranks)
    u, v = load()
    across_x = np.pad((u[1:] + u[:-1]) / 2, [(1, 1), (0, 0)])
    across_y = np.pad((v[:, 1:] + v[:, :-1]) / 2, [(0, 0), (1, 1)])
    assert_close(np.diff(across_x, axis=0) + np.diff(across_y, axis=1), np.zeros((9, 8)))
    assert np.std(u) > 0.5


def taylor_green(n):
    x, y = mesh(*2 * [np.linspace(0, 2 * np.pi, n)])
    return np.array([np.sin(x) * np.cos(y), -np.cos(x) * np.sin(y)])


@pytest.mark.parametrize(("end", "expected"), [(None, "repeated"), (-1, "distinct")])
@pytest.mark.parametrize("level", [0.01, 0.05])
def test_ends_are_judged_through_noise(level, end, expected):
    u = taylor_green(65)[:, :end, :end]
    save(u=u + level * noise(*u.shape))
    report = project(f"{PERIODIC} --location nodes")
    assert report["input"]["ends"]["value"] == f"x={expected},y={expected}"


def test_ends_are_judged_once_over_all_files_and_groups():
    for k in range(3):
        save(f"s{k}.h5", **{"a/u": 0 * taylor_green(17), "b/u": k * taylor_green(17)})
    options = f"{PERIODIC} --location nodes --each '*'"
    report = project(options, source="s0.h5 s1.h5 s2.h5", output="fixed/")
    assert report["input"]["ends"]["value"] == "x=repeated,y=repeated"
    assert report["change"] < 1e-14
