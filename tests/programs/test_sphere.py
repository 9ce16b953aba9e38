"""The programs on a sphere, against closed forms."""

import json
import shlex
from pathlib import Path

import numpy as np
import pytest
from sphere_flows import GLOBAL, PARTIAL, RADIUS, READING, Sphere, potential, stream
from support import assert_close, load, noise, project, save

FLOW = f"--field u,v {READING}"
SERIES = READING.replace("y,x", "t,y,x")


@pytest.fixture
def run(batch):
    def one(program, options, code=0, source="in.h5", output="out.h5"):
        target = "" if program.startswith("check") else f"-o {output}"
        words = f"{program} {source} {target} --overwrite --report report.json {options}"
        status, text = batch.run(shlex.split(words))
        assert status == code, text
        return text if code == 2 else json.loads(Path("report.json").read_text())

    return one


def projected(run, grid, flow, options="", **others):
    grid.save(u=flow[0], v=flow[1], **others)
    report = run("project_divfree", f"{FLOW} {options}")
    return np.array([load("u"), load("v")]), report


def vector(name, path="out.h5"):
    return np.moveaxis(load(name, path), -1, 0)


@pytest.mark.parametrize("kind", GLOBAL)
def test_a_rotation_over_the_poles_hardly_moves(kind, run):
    grid = Sphere(kind, 72)
    flow = grid.curl(lambda x, y, z: 20 * x)
    result, report = projected(run, grid, flow)
    assert grid.error(result, flow) < 1e-4
    assert report["change"] == pytest.approx(grid.error(result, flow), rel=1e-3, abs=1e-12)
    assert (report["solver"], report["notes"]) == ("direct", [])


@pytest.mark.parametrize("kind", GLOBAL)
def test_the_divergent_wind_goes_and_the_vorticity_stays_even_at_the_poles(kind, run):
    grid = Sphere(kind, 72)
    truth = grid.curl(stream)
    result, report = projected(run, grid, truth + grid.gradient(potential))
    assert grid.error(result, truth) < 1e-3
    vorticity = grid.vorticity(truth)
    # Rows that lie off the middle of a band at the pole are of first order only.
    limit = 0.1 if kind in ("gaussian", "one pole") else 0.01
    assert np.abs(grid.vorticity(result) - vorticity).max() < limit * np.abs(vorticity).max()
    assert report["passes"] == 1
    assert any("decompose_field" in note for note in report["notes"])


@pytest.mark.parametrize("options", ["", "--density h", "--solid land"])
@pytest.mark.parametrize("kind", ["poles", "sector"])
def test_a_noisy_pole_becomes_one_vector(kind, options, run):
    grid = Sphere(kind, 18)
    flow = grid.curl(stream) + noise(2, *grid.lon.shape)
    land = grid.scalar(lambda x, y, z: -0.7 * (x + y) > 0.95) * 1.0
    result, _ = projected(run, grid, flow, options, h=3 + grid.scalar(potential) / 2, land=land)
    assert np.ptp(grid.in_space(result)[:, 0], axis=1).max() < 1e-12
    if "density" not in options:
        run("check_mass", f"--velocity u,v {READING} {options}", source="out.h5")


def test_the_order_of_storage_and_a_repeated_meridian_change_nothing(run):
    grid = Sphere("poles", 12)
    flow = noise(2, *grid.lon.shape)
    expected, _ = projected(run, grid, flow)
    u, v = np.concatenate([flow, flow[..., :1]], -1)[:, ::-1]
    save(u=u.T, v=v.T, lon=np.r_[grid.columns, 180].astype("f4"), lat=grid.rows[::-1])
    project(FLOW.replace("y,x", "x,y"), 3)
    assert_close(np.array([load("u").T, load("v").T])[:, ::-1, :-1], expected, 1e-10)


@pytest.mark.parametrize("kind", ["poles", "gaussian"])
def test_shallow_water_gets_the_divergence_that_its_depth_needs(kind, run):
    grid = Sphere(kind, 36)
    depth = grid.scalar(lambda x, y, z: 5 + x + z * y)
    flux = grid.curl(stream) + grid.gradient(lambda x, y, z: 3 * x * z)
    source = grid.scalar(lambda x, y, z: -18 * x * z) / RADIUS
    wrong = flux / depth + grid.gradient(potential)
    result, _ = projected(run, grid, wrong, "--density h --source s", h=depth, s=source)
    assert grid.error(result, flux / depth) < 5e-3


@pytest.mark.parametrize("kind", GLOBAL)
def test_a_split_gives_psi_and_chi_and_psi_gives_the_wind_back(kind, run):
    grid = Sphere(kind, 48)
    rotational, divergent = grid.curl(stream), grid.gradient(potential)
    grid.save(u=(rotational + divergent)[0], v=(rotational + divergent)[1])
    run("decompose_field", FLOW)
    for name, function in (("psi", stream), ("streamfunction", stream), ("chi", potential)):
        truth = RADIUS * grid.less_mean(grid.scalar(function))
        assert np.abs(load(name) - truth).max() < 0.025 * np.abs(truth).max(), name
    assert grid.error(vector("irrotational"), divergent) < 0.02
    assert grid.norm(vector("harmonic")) < 1e-3 * grid.norm(rotational)
    report = run("reconstruct_curl", "--field psi", source="out.h5", output="back.h5")
    assert_close(vector("velocity", "back.h5"), vector("solenoidal"), 1e-9)
    assert report["divergence"]["after"] < 1e-12


@pytest.mark.parametrize("kind", ["hemisphere", "band", "region", "land"])
def test_a_part_of_the_sphere_has_a_stream_function(kind, run):
    grid = Sphere(kind, 36)
    flow, sea = grid.curl(stream), grid.scalar(lambda x, y, z: z + 0.3 * x > -0.6)
    grid.save(u=flow[0], v=flow[1], sea=sea * 1.0)
    run("decompose_field", FLOW + " --mask sea" * (kind == "land"))
    error = load("streamfunction") / RADIUS - grid.scalar(stream)
    assert np.nanmax(error) - np.nanmin(error) < 0.01 * np.ptp(grid.scalar(stream))
    solenoidal, harmonic = vector("solenoidal"), vector("harmonic")
    assert grid.norm(solenoidal) > 0.3 * grid.norm(flow)
    assert abs(np.sum(grid.areas * solenoidal * harmonic)) < 1e-6 * grid.norm(flow) ** 2


@pytest.mark.parametrize("kind", [*GLOBAL, "hemisphere", "region"])
def test_a_curl_and_a_gradient_ignore_the_constant(kind, run):
    grid = Sphere(kind, 48)
    grid.save(psi=RADIUS * (1000 + grid.scalar(stream)))
    for options, truth in (("", grid.curl(stream)), ("--gradient", -grid.gradient(stream))):
        run("reconstruct_curl", f"--field psi {READING} {options}")
        assert grid.error(vector("velocity"), truth) < 0.01
        assert np.abs(vector("velocity") - truth).max() < 0.1 * np.abs(truth).max()


def test_a_curl_among_land_is_exact_and_ignores_the_constant(run):
    grid = Sphere("poles", 48)
    sea = grid.scalar(lambda x, y, z: (z + 0.3 * x > -0.6) & (x < 0.9))
    grid.save(psi=np.where(sea, RADIUS * (1000 + grid.scalar(stream)), np.nan), sea=sea * 1.0)
    report = run("reconstruct_curl", f"--field psi {READING} --mask sea")
    assert report["divergence"]["after"] < 1e-12
    assert grid.error(vector("velocity"), grid.curl(stream)) < 0.02


@pytest.mark.parametrize("south", [-90, 10])
def test_a_rotation_on_the_faces_of_a_c_grid_hardly_moves(south, run):
    lon, lat = np.linspace(0, 360, 25), np.linspace(south, 90, 11)
    rows, columns = (np.radians(edges[1:] + edges[:-1]) / 2 for edges in (lat, lon))
    u, v = np.outer(np.sin(rows), np.cos(np.radians(lon))), np.outer(np.ones(11), -np.sin(columns))
    save(u=u, v=v, a=lon, b=lat)
    report = run("project_divfree", "--field u,v --axes y,x --coords a,b --geometry sphere")
    assert report["change"] < 2e-3


@pytest.mark.parametrize("kind", ["poles", "gaussian"])
def test_a_vorticity_gives_its_wind(kind, run):
    grid = Sphere(kind, 36)
    grid.save(zeta=grid.scalar(lambda x, y, z: 0.1 - 2 * x - 6 * y * z) / RADIUS)
    report = run("reconstruct_curl", f"--field zeta {READING} --vorticity")
    assert grid.error(vector("velocity"), grid.curl(lambda x, y, z: x + y * z)) < 0.01
    assert report["mean_vorticity"] > 0.01


@pytest.mark.parametrize("kind", ["poles", "centres", "gaussian", "region"])
def test_a_check_passes_an_exact_flow_and_says_that_winds_diverge(kind, run):
    grid = Sphere(kind, 48)
    for share, code in ((0, 0), (1, 1)):
        u, v = (grid.curl(stream) + share * grid.gradient(potential)).astype("f4")
        grid.save(u=u, v=v)
        report = run("check_mass", f"--velocity u,v {READING}", code)
        assert any("decompose_field" in note for note in report["notes"]) == bool(share)


@pytest.mark.parametrize("kind", ["poles", "gaussian"])
def test_the_figures_of_a_tilted_rotation(kind, run):
    grid = Sphere(kind, 48)
    u, v = grid.curl(lambda x, y, z: -3 * z - 4 * x)
    grid.save(u=u, v=v)
    figures = run("check_mass", f"--velocity u,v {READING}")["frames"]
    inertia = 8 * np.pi / 3 * RADIUS**2
    assert figures["angular_momentum"] == {"z": [pytest.approx(3 * inertia * RADIUS, rel=1e-3)]}
    assert figures["kinetic_energy"] == [pytest.approx(25 * inertia / 2, rel=1e-3)]
    assert figures["enstrophy"] == [pytest.approx(25 * 8 * np.pi / 3, rel=3e-3)]
    assert not {"momentum", "spectrum"} & figures.keys()


@pytest.mark.parametrize("kind", ["poles", "gaussian", "band"])
def test_a_tracer_carried_over_the_poles_passes_and_a_leak_is_caught(kind, run):
    grid, turns = Sphere(kind, 48), np.arange(5) * 0.03
    flow = np.array([grid.curl(lambda x, y, z: -10 * x)] * 5)
    tracer = np.array(
        [
            grid.scalar(lambda x, y, z, a=a: np.exp(z * np.cos(a) - y * np.sin(a) + 0.5 * x))
            for a in turns
        ]
    )
    options = f"--density h --velocity u,v {SERIES} --dt {0.03 * RADIUS / 10}"
    for leak, code in ((0, 0), (1, 1)):
        grid.save(h=tracer * (1 - leak * turns / 2)[:, None, None], u=flow[:, 0], v=flow[:, 1])
        run("check_mass", options, code)


@pytest.mark.parametrize("kind", GLOBAL)
def test_totals_follow_the_bands_and_a_repair_restores_them(kind, run):
    grid = Sphere(kind, 12)
    depths = 5 + noise(3, *grid.lon.shape) / 2
    grid.save(h=depths)
    totals = np.sum(grid.areas * depths, axis=(1, 2))
    assert run("check_mass", f"--density h {SERIES}", 1)["mass"] == [pytest.approx(totals, 1e-13)]
    run("enforce_mass", f"--density h {SERIES}")
    assert np.sum(grid.areas * load("h"), axis=(1, 2)) == pytest.approx([totals[0]] * 3, 1e-13)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--coords b,a --axes x,y", "x is the longitude"),
        ("--spacing 15 --axes y,x", "--origin"),
        ("--coords a,b --axes y,x --bc y+=open", "lies on a pole"),
        ("--coords a,b --axes y,x --scheme central4", "no meaning at a pole"),
        ("--coords e,b --axes y,x", "overlap"),
    ],
)
def test_what_makes_no_sphere_is_refused(options, cause, run):
    grid = Sphere("poles", 12)
    save(u=grid.lon, v=grid.lat, a=grid.columns, b=grid.rows, e=np.arange(24.0) * 360 / 22)
    assert cause in run("project_divfree", f"--field u,v --geometry sphere {options}", 2)


SWEEP = [(kind, "") for kind in GLOBAL + PARTIAL] + [
    ("poles", "--mask sea"),
    ("gaussian", "--mask sea"),
    ("centres", "--location centres --scheme central2"),
    ("region", "--scheme central4"),
    ("region", "--location centres --scheme box"),
    ("region", "--location nodes --bc fixed --balance --boundary-values p,q"),
    ("hemisphere", "--location nodes --bc y-=fixed --balance --boundary-values p,q"),
]


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "options"), SWEEP)
def test_sweep_errors_do_not_grow_and_the_exact_flow_converges(kind, options, run):
    """The limits are those of test_sweep.py, with each point weighted by its area."""

    def error_after(grid, error):
        truth, sea = grid.curl(stream), grid.scalar(lambda x, y, z: z + 0.3 * x > -0.6) * 1.0
        result, _ = projected(run, grid, truth + error, options, sea=sea, p=truth[0], q=truth[1])
        return measure(grid, result - truth)

    def measure(grid, error):
        slopes = np.diff(grid.in_space(error), axis=1) / np.diff(grid.lat, axis=0)
        return np.array([grid.norm(error), np.sqrt(np.sum(grid.areas[1:] * slopes**2))])

    grid = Sphere(kind, 48)
    moved = [error_after(one, 0) for one in (Sphere(kind, 24), grid)]
    assert (moved[1] < 0.9 * moved[0]).all(), moved
    smooth = grid.gradient(potential) + grid.curl(potential) / 2
    for error in (smooth, 0.2 * noise(2, *grid.lon.shape)):
        before, after = measure(grid, error), error_after(grid, error)
        # An error that crosses a coast leaves a rough correction along its staircase.
        limits = np.array([1.01, 2 if "mask" in options else 1.2])
        assert (after <= limits * before + moved[1]).all(), (before, after)
    alone = load("u")
    project(f"{FLOW} {options}", 3)
    assert_close(load("u"), alone, 1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["poles", "gaussian"])
def test_three_ranks_split_and_check_alike(kind, run):
    grid = Sphere(kind, 18)
    u, v = grid.curl(stream) + noise(2, *grid.lon.shape)
    grid.save(u=u, v=v)
    run("decompose_field", FLOW, output="alone.h5")
    project(FLOW, 3, program="decompose_field")
    for name in ("psi", "chi"):
        assert_close(load(name), load(name, "alone.h5"), 1e-8 * RADIUS)
    alone = run("check_mass", f"--velocity u,v {READING}", 1)
    shared = project(f"--velocity u,v {READING}", 3, code=1, program="check_mass")
    assert shared["residual"]["floor"] == pytest.approx(alone["residual"]["floor"])
    assert shared["frames"]["enstrophy"] == pytest.approx(alone["frames"]["enstrophy"])
