"""enforce_values, against closed forms."""

import numpy as np
import pytest
from mesh_support import square
from scipy.ndimage import binary_dilation
from support import assert_close, load, mesh, noise, project, refusal, save
from vtk_support import read_series, values_and_positions

RANKS = pytest.mark.parametrize("ranks", [1, 2, 3])
MESH = "--points points --cells cells"


def enforce(options, ranks=1, **more):
    options = f"--field u --ranks-per-frame {ranks} {options}"
    return project(options, ranks, program="enforce_values", **more)


def fade(s):
    s = np.minimum(s, 1)
    return 1 - 10 * s**3 + 15 * s**4 - 6 * s**5


def sides(u, axis):
    u = np.moveaxis(u, axis, 0)
    return 1.5 * u[[0, -1]] - 0.5 * u[[1, -2]]


@RANKS
def test_a_rod_gets_its_ends_and_its_start(ranks):
    t, x = mesh(np.linspace(0, 1, 9), np.linspace(0, 1, 17))
    exact = np.exp(-t) * np.sin(np.pi * x) + t * x
    save(u=np.array([exact + 0.1, exact]))
    report = enforce(
        "--axes n,t,x --spacing 1/16 --location nodes --dt 1/8 --boundary t*x "
        "--initial 'sin(pi*x)' --blend-time 0.5",
        ranks,
    )
    v = load()
    error = 0.1 * (1 - fade(2 * t)) * (1 - fade(4 * x) - fade(4 - 4 * x))
    assert_close(v, [exact + error, exact], 1e-14)
    assert (v[:, 1:, [0, -1]] == (t * x)[1:, [0, -1]]).all()
    assert report["exact"]
    for name in ("boundary", "initial"):
        assert report[name] == pytest.approx({"before": 0.1, "after": 0}, abs=1e-14)
    u = load(path="in.h5")
    assert report["change"] == pytest.approx(np.linalg.norm(v - u) / np.linalg.norm(u))


def test_the_first_frame_may_be_in_another_file_and_left_out():
    for k in range(3):
        save(f"{k}.h5", u=np.full(5, k + 1.0))
    options = "--axes x --spacing 1 --initial x --blend-time 1 --frames 1:2"
    enforce(options, 2, source="0.h5 1.h5 2.h5", output="out/")
    assert_close(load(path="out/1.h5"), 2 + (np.arange(5) - 1) / 2)


@RANKS
def test_a_vector_on_stretched_centres_stored_backwards(ranks):
    edges = np.linspace(0, 1, 8) ** 2
    save(u=noise(3, 4, 6, 7), x=edges, y=np.arange(7.0), z=np.arange(5.0))
    options = "--axes c,z,y,x --coords x,y,z --location centres --boundary 'x*y,z+1,x-y*z'"
    assert enforce(options, ranks)["exact"]
    centres = (edges[1:] + edges[:-1]) / 2
    z, y, x = mesh(np.arange(4) + 0.5, np.arange(6) + 0.5, centres)
    error = load() - [x * y, z + 1, x - y * z]
    assert abs(sides(error, 1)).max() < 1e-13 and abs(sides(error, 2)).max() < 1e-13
    slope = (error[..., -1] - error[..., -2]) / (centres[-1] - centres[-2])
    assert abs(error[..., -1] + slope * (1 - centres[-1])).max() < 1e-13
    assert abs(error).max() > 1


def test_curved_values_on_centres_miss_only_at_corners():
    save(u=noise(8, 8))
    report = enforce("--axes x,y --spacing 1/8 --location centres --boundary x^2")
    v, x = load(), (np.arange(8) + 0.5) / 8
    assert_close(sides(v, 0), np.outer([0, 1], np.ones(8)))
    assert_close(sides(v, 1)[:, 1:-1], [x[1:-1] ** 2] * 2)
    assert report["boundary"]["after"] == pytest.approx(0.5 / 64) and not report["exact"]


@RANKS
def test_everything_holds_at_once_in_float32(ranks):
    save(u=noise(4, 2, 9, 11).astype("f4"))
    report = enforce(
        "--axes t,c,x,y --spacing 1/8,1/10 --dt 0.1 --bc x=periodic,y-=fixed --endpoint repeated "
        "--symmetry x,y --boundary 'sin(2*pi*x),1+t' --initial 'sin(2*pi*x),1-2*y'",
        ranks,
    )
    v = load()
    x, y = mesh(np.linspace(0, 1, 9), np.linspace(0, 1, 11))
    assert report["exact"] and v.dtype == "f4"
    assert min(report[k]["before"] for k in ("initial", "boundary", "periodic", "symmetry")) > 1
    assert_close(v[0], [np.sin(2 * np.pi * x), 1 - 2 * y], 1e-7)
    assert_close(v[3, :, :, 0], [np.sin(2 * np.pi * x[:, 0]), np.full(9, 1.3)], 1e-7)
    signs = np.array([1, -1])[:, None, None]
    assert (v[1:] == -signs * v[1:, :, ::-1]).all() and (v[1:] == signs * v[1:, ..., ::-1]).all()
    assert_close(v[:, :, 0], v[:, :, -1], 1e-15)


def test_periodic_ends_meet_halfway():
    x = np.linspace(0, 1, 21)
    save(u=x)
    enforce("--axes x --spacing 0.05 --bc periodic --endpoint repeated", 3)
    assert_close(load(), x + (fade(4 * x) - fade(4 - 4 * x)) / 2)
    assert load()[0] == load()[-1]


@pytest.mark.parametrize(
    "ranks, options, image",
    [
        (1, "x", lambda u: [-u[0, ::-1], u[1, ::-1]]),
        (2, "y=odd", lambda u: [-u[0, :, ::-1], u[1, :, ::-1]]),
        (3, "xy", lambda u: [u[1].T, u[0].T]),
        (2, "xy=odd --scalars", lambda u: [-u[0].T, -u[1].T]),
        (3, "x --scalars --bc periodic --endpoint distinct", lambda u: u[:, -np.arange(7)]),
    ],
)
def test_symmetry_is_the_mean_of_the_images(ranks, options, image):
    u = noise(2, 7, 7)
    save(u=u)
    enforce(f"--axes c,x,y --spacing 1 --symmetry {options}", ranks)
    assert_close(load(), (u + image(u)) / 2)
    assert (load() == image(load())).all()


def test_exchanges_generate_all_permutations():
    u = noise(4, 4, 4)
    save(u=u)
    enforce("--axes x,y,z --spacing 1 --symmetry xy=odd,yz=odd", 3)
    cycles = u + u.transpose(1, 2, 0) + u.transpose(2, 0, 1)
    assert_close(load(), (cycles - cycles.transpose(1, 0, 2)) / 6)


def test_enforced_sides_on_centres_satisfy_check_pde():
    x, y = mesh(*2 * [(np.arange(32) + 0.5) / 32])
    save(u=np.sin(np.pi * x) * np.sin(np.pi * y) + 0.05 * np.exp(x + y))
    enforce("--axes x,y --spacing 1/32 --location centres --boundary 0")
    report = project("--equation 0*u --boundary 0", source="out.h5", program="check_pde")
    assert report["boundary"]["verdict"] == "pass"


@pytest.mark.parametrize("sides", ["", ",x=fixed,y=fixed", ",x=periodic --endpoint distinct"])
def test_the_edge_of_a_mask(sides):
    x, y = mesh(*2 * [np.arange(41) / 40])
    inside = np.hypot(x - 0.2, y - 0.5) > 0.11
    edge = inside & binary_dilation(~inside)
    exact = np.sin(2 * y)
    save(u=np.where(inside, exact + 1, 7), inside=inside)
    options = (
        f"--axes x,y --spacing 1/40 --mask inside --boundary 'sin(2*y)' --bc mask=fixed{sides}"
    )
    assert enforce(options)["exact"]
    u = load()
    assert_close(u[edge], exact[edge])
    assert (u[~inside] == 7).all()
    if "x=fixed" in sides:
        assert_close(np.r_[(u - exact)[[0, -1]], (u - exact).T[[0, -1]]], np.zeros((4, 41)))
    else:
        gaps = np.abs(x[..., None] - x[edge])
        gaps = np.minimum(gaps, 41 / 40 - gaps) if sides else gaps
        distance = np.hypot(gaps, y[..., None] - y[edge]).min(axis=-1)
        assert_close((u - exact)[inside], 1 - fade(distance / 0.25)[inside])
    enforce(options, 3)
    assert_close(load(), u)
    for source, code in (("out.h5", 0), (f"in.h5 --field u {options}", 1)):
        boundary = "--boundary 'sin(2*y)'" if code == 0 else ""
        report = project(f"--equation 0*u {boundary}", 2, source, code=code, program="check_pde")
        assert report["boundary"]["max"] == pytest.approx(code, abs=1e-12)


def test_the_first_frame_counts_though_it_is_not_selected():
    u = np.full((9, 5), 0.25)
    save(u=u)
    options = "--axes t,x --spacing 1 --initial 0"
    assert enforce(f"{options} --frames 4:")["initial"]["before"] == 0.25
    u[0, 2] = np.nan
    save(u=u)
    arguments = f"in.h5 --field u {options} --frames 1: -o bad.h5"
    assert "NaN at index [0, 2]" in refusal(arguments, 2, program="enforce_values")
    assert not enforce(f"{options} --skip-bad-frames")["exact"]
    assert_close(load(), u)


def test_faces():
    save(u=noise(7, 6), v=noise(6, 7))
    options = "--field u,v --axes x,y --spacing 1 --boundary x-3,y-3 --symmetry x,xy --vtk f.pvd"
    assert project(options + " --ranks-per-frame 2", 2, program="enforce_values")["exact"]
    u = load()
    assert (u == load("v").T).all() and (u == -u[::-1]).all()
    assert_close(u[0], np.full(6, -3))
    assert_close(sides(u, 1), [np.arange(7) - 3] * 2)


@RANKS
def test_a_mask_passes_values_through_and_casts_no_step(ranks):
    u, mask = np.ones((13, 9)), np.ones((13, 9))
    mask[:2, 3:6], u[:2, 3:6], u[0, 4] = 0, 7, np.nan
    save(u=u, mask=mask)
    enforce("--axes x,y --spacing 1 --mask mask --bc x-=fixed --boundary 0 --blend 0.5", ranks)
    assert_close(load(), np.where(mask, 1 - fade(np.arange(13) / 6)[:, None], u))


def test_a_contradiction_is_reported_with_its_place():
    save(u=noise(3, 9))
    report = enforce("--axes t,x --spacing 1/8 --initial 0 --boundary x")
    assert not report["exact"] and report["boundary"]["contradiction"] == [1, 0, 0]
    assert report["frames"]["boundary"]["after"] == [1, 0, 0]
    assert "contradict" in report["text"] and "frame 0" in report["text"]
    assert (load()[0] == 0).all() and (load()[1:, -1] == 1).all()


@RANKS
def test_a_mesh_fades_with_the_distance_to_its_fixed_side(ranks):
    points, cells, _ = square(8, jitter=0)
    x, y = points.T
    exact = np.c_[x * y, y]
    save(u=exact + [1, 0], points=points, cells=cells)
    enforce(f"{MESH} --bc x+=fixed --boundary x*y,y --blend 0.5 --vtk m.pvd", ranks)
    assert_close(load(), exact + np.outer(1 - fade(2 - 2 * x), [1, 0]))
    values, places = values_and_positions(read_series("m.pvd")[0], "correction")
    assert_close(values[:, 0], -fade(2 - 2 * places[:, 0]))


def test_an_irregular_mesh_gives_one_result_on_any_ranks():
    points, cells, _ = square(12)
    save(u=noise(len(points)), points=points, cells=cells)
    enforce(f"{MESH} --boundary x-y", output="one.h5")
    enforce(f"{MESH} --boundary x-y", 3)
    edge = (points % 1 == 0).any(axis=1)
    assert (load() == load(path="one.h5")).all()
    assert (load()[edge] == (points[:, 0] - points[:, 1])[edge]).all()
    message = refusal(f"in.h5 --field u {MESH} --symmetry x", 2, program="enforce_values")
    assert "not symmetric" in message


def test_a_mirror_carries_a_fixed_side_across_a_mesh():
    points, cells, _ = square(6, jitter=0)
    save(u=noise(49, 2), points=points, cells=cells)
    enforce(f"{MESH} --bc x-=fixed --boundary 1,y --symmetry x", 2)
    v = load().reshape(7, 7, 2)
    assert (v == v[::-1] * [-1, 1]).all()
    assert_close(v[-1], np.c_[-np.ones(7), np.linspace(0, 1, 7)])


def test_export_limits_and_bad_frames():
    save(u=[np.ones(9), np.full(9, np.nan), np.ones(9)])
    options = "--axes t,x --spacing 1 --boundary 0 --skip-bad-frames"
    assert not enforce(options + " --max-change 0.1", code=1)["written"]
    assert enforce(options + " --vtk rod.pvd")["skipped"] == ["frame 1"]
    assert np.isnan(load()[1]).all()
    values, _ = values_and_positions(read_series("rod.pvd")[2], "field")
    assert_close(values, [0, 0.5, 1, 1, 1, 1, 1, 0.5, 0])


@pytest.mark.parametrize(
    "options, cause",
    [
        ("", "nothing to enforce"),
        ("--bc periodic", "--endpoint repeated"),
        ("--boundary 1,2", "2 entries"),
        ("--boundary z", "no such axis"),
        ("--boundary t", "--dt"),
        ("--boundary 1/x", "not finite"),
        ("--boundary 0 --bc periodic", "no side"),
        ("--boundary 0 --mask mask", "no value"),
        ("--initial 0 --mask mask --bc mask=fixed", "needs --boundary"),
        ("--boundary 0 --blend 0", "--blend"),
        ("--boundary 0 --location faces", "faces"),
        ("--initial 0", "no time axis"),
        ("--symmetry xy", "cannot be exchanged"),
        ("--symmetry x,x=odd", "contradict"),
        ("--symmetry x=flat", "parity"),
        ("--symmetry z", "no mirror"),
    ],
)
def test_refusals(options, cause):
    save(u=noise(15, 16), mask=np.pad(np.ones((13, 14)), 1))
    arguments = f"in.h5 --field u --axes x,y --spacing 1 -o out.h5 {options}"
    assert cause in refusal(arguments, program="enforce_values")
