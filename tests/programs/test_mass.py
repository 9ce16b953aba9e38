"""check_mass and enforce_mass, against closed forms and SciPy."""

import csv
import math
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from mesh_support import geometry, node_weights, square
from scipy.optimize import brentq
from support import assert_close, load, mesh, noise, project, refusal, run, save
from vtk_support import read_series, values_and_positions

check = partial(project, program="check_mass")
enforce = partial(project, program="enforce_mass")
LINE = "--density rho --axes t,x --spacing 1"
RANKS = pytest.mark.parametrize("ranks", [1, 2, 3])


@RANKS
def test_totals_use_the_domains_own_weights(ranks):
    x, y = np.array([0, 1, 3, 7.0]), np.array([0, 2, 3.0])
    rho = 2 + noise(2, 3, 4, 3)
    save(rho=rho, x=x, y=y, mask=rho[0, 0] > 2)
    options = "--density rho --axes n,t,x,y"
    mass = check(f"{options} --coords x,y --location nodes", ranks, code=1)["mass"]
    assert_close(mass, np.trapezoid(np.trapezoid(rho, y), x))
    assert_close(check(f"{options} --spacing 0.5", ranks, code=1)["mass"], rho.sum(axis=(2, 3)) / 4)
    masked = check(f"{options} --spacing 1 --mask mask", ranks, code=1)["mass"]
    assert_close(masked, rho[..., rho[0, 0] > 2].sum(axis=2))


@pytest.mark.parametrize("on_cells", [False, True])
def test_totals_on_a_mesh_are_checked_and_repaired(on_cells):
    points, cells, _ = square(6)
    weights = geometry(points, cells)[0] if on_cells else node_weights(points, cells)
    rho = 2 + noise(3, len(weights))
    save(rho=rho, points=points, cells=cells)
    options = "--density rho --axes t,p --points points --cells cells"
    # So few points of noise say nothing of an integral, but a tolerance applies to the sum itself.
    assert_close(check(f"{options} --tol 1e-3", 2, code=1)["mass"], [rho @ weights])
    enforce(f"{options} --mass 1", 3)
    assert_close(load("rho"), rho + 1 - (rho @ weights)[:, None])
    assert check("--mass 1", source="out.h5")["verdict"] == "pass"


@RANKS
def test_sums_are_compensated(ranks):
    rho = np.r_[1e16, np.ones(1000), -1e16, noise(77)]
    save(rho=[rho, rho[::-1]])
    report = check(f"{LINE} --ranks-per-frame {ranks}", ranks)
    assert report["mass"] == [2 * [pytest.approx(math.fsum(rho), abs=1e-9)]]


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_large_frames_of_one_sign_of_both_and_with_a_nan_outside_the_mask(dtype, ranks):
    rho = np.exp(3 * noise(3, 203, 131)).astype(dtype)
    rho[1, 150, 7] = -5
    rho[2, 100, 9] = np.nan
    mask = np.isfinite(rho[2])
    save(rho=rho, mask=mask)
    options = f"--density rho --axes t,x,y --spacing 1 --mask mask --ranks-per-frame {ranks}"
    report = check(options, ranks, code=1)
    assert report["mass"] == [[pytest.approx(math.fsum(frame[mask]), rel=3e-16) for frame in rho]]
    assert report["negative"]["lowest"] == -5


def test_drift_against_the_first_frame_a_total_or_a_reference():
    wave = np.sin(np.arange(16) * np.pi / 8)
    save(rho=[1 + wave, 1.001 - wave], zero=[wave, 1e-3 + wave], totals=[16, 16.016])
    assert check(LINE, code=1)["drift"]["value"] == pytest.approx(1e-3)
    assert check(f"{LINE} --tol 2e-3")["verdict"] == "pass"
    assert check(f"{LINE} --mass 32", code=1)["drift"]["value"] == pytest.approx(0.5)
    check(f"{LINE} --mass totals")
    check(f"{LINE} --reference rho")
    zero_mean = check(LINE.replace("rho", "zero"), code=1)
    assert zero_mean["drift"]["value"] == pytest.approx(0.016 / np.abs(wave).sum())
    check(f"{LINE} --frames 0", code=4)


@pytest.mark.parametrize("dtype", ["f2", "f4"])
def test_rounding_of_the_stored_type_is_not_accused(dtype):
    rho = 1 + 0.1 * noise(20, 8)
    save(rho=(rho / rho.sum(axis=1, keepdims=True)).astype(dtype))
    check(LINE)
    assert check(f"{LINE} --tol 1e-12", code=4)["verdict"] == "cannot judge"


@RANKS
def test_nan_and_negative_values_are_located(ranks):
    rho = np.ones((2, 4, 6))
    rho[1, 2:, 3] = np.nan
    rho[0, 1, 4:] = [-3, 5]
    save(rho=rho)
    report = check("--density rho --axes n,t,x --spacing 0.5", ranks, code=1)
    assert report["first_nan"] == {"sample": 1, "frame": 2, "label": "sample 1, frame 2"}
    frame = {"sample": 0, "frame": 1, "label": "sample 0, frame 1"}
    assert report["negative"] == {"count": 1, "lowest": -3, "place": [2], **frame}


def advected(times, speed=1.0, n=48):
    """A sine that is carried along x through a box, whose density is exact."""
    t, x, y = mesh(times, (np.arange(n) + 0.5) / n, (np.arange(8) + 0.5) / 8)
    rho = 2 + np.sin(2 * np.pi * (x - t)) + 0 * y
    u = np.stack([np.full_like(rho, speed), 0 * rho], axis=1)
    save(rho=rho, u=u, m=u * rho[:, None], t=times)
    return f"--density rho --axes t,c,x,y --spacing 1/{n},1/8 --location centres --time t"


@RANKS
@pytest.mark.parametrize("flow", ["--velocity u", "--momentum m"])
def test_continuity_passes_fails_or_cannot_be_judged(flow, ranks):
    report = check(f"{advected(np.linspace(0, 0.5, 21) ** 1.2)} {flow} --bc periodic", ranks)
    assert report["continuity"]["value"] < report["continuity"]["floor"] < 0.02
    report = check(f"{advected(np.linspace(0, 0.5, 21), 1.2)} {flow} --bc periodic", ranks, code=1)
    assert report["continuity"]["value"] == pytest.approx(0.2 / 2.2, rel=0.05)
    report = check(f"{advected(np.arange(8) / 4)} {flow} --bc periodic", ranks, code=4)
    assert report["continuity"]["travel"] == pytest.approx(np.pi / 2)
    assert report["budget"]["verdict"] == "pass"


@RANKS
def test_the_budget_allows_for_flux_through_the_sides(ranks):
    t, x = mesh(np.linspace(0, 1, 41), np.linspace(0, 1, 33))
    rho = np.exp(x - t)
    save(rho=rho, u=np.ones((33, 1)), leaky=rho * (1 - 0.05 * t))
    options = "--axes t,x --spacing 1/32 --location nodes --dt 0.025 --velocity u"
    report = check(f"{options} --density rho", ranks)
    assert report["drift"]["value"] == pytest.approx(1 - np.exp(-1))
    assert report["budget"]["value"] < 1e-4
    assert check(f"{options} --density leaky", ranks, code=1)["budget"]["verdict"] == "violation"
    enforce(f"{options} --density rho --mass budget", ranks)
    outflow = load("rho")[:, -1] - load("rho")[:, 0]
    lost = np.r_[0, np.cumsum(outflow[1:] + outflow[:-1]) * 0.0125]
    assert_close(np.trapezoid(load("rho"), dx=1 / 32), np.trapezoid(rho[0], dx=1 / 32) - lost)


@pytest.mark.parametrize("location", ["nodes", "centres"])
@pytest.mark.parametrize("stretch", [0, 0.1])
@pytest.mark.parametrize("n", [16, 64])
def test_an_exact_expansion_is_not_accused_and_a_leak_is(n, stretch, location):
    line = np.linspace(0, 1, n + 1) if location == "nodes" else (np.arange(n) + 0.5) / n
    line += stretch * np.sin(2 * np.pi * line)
    t, x, y = mesh(np.linspace(0, 0.5, 26), line, line)
    rho = (1 + 0.5 * np.sin(3 * x / (1 + t)) * np.cos(2 * y / (1 + t))) / (1 + t) ** 2
    u = np.stack([x / (1 + t), y / (1 + t)], axis=1)
    save(rho=rho.astype("f4"), leaky=rho * (1 - 0.1 * t), u=u, line=line)
    options = f"--velocity u --axes t,c,x,y --dt 0.02 --coords line,line --location {location}"
    check(f"{options} --density rho")
    check(f"{options} --density leaky", code=1)


def test_a_staggered_flow_beside_its_density():
    t, x, y = mesh(np.linspace(0, 0.2, 11), *2 * [(np.arange(24) + 0.5) / 24])
    save(rho=np.exp(-t) + 0 * x, u=np.arange(25)[:, None] / 24 + np.zeros(24), v=np.zeros((24, 25)))
    report = check(
        "--density rho --velocity u,v --axes t,x,y --spacing 1/24 --location faces --dt 0.02", 2
    )
    assert report["continuity"]["value"] < 1e-6
    assert report["net_flux"] == pytest.approx(1)


def test_a_velocity_alone_and_the_settings_that_a_result_records():
    x, y = mesh(*2 * [np.linspace(0, 1, 33)])
    smooth = np.array([np.sin(3 * x) * np.cos(2 * y), -1.5 * np.cos(3 * x) * np.sin(2 * y)])
    save(u=smooth + [0.2 * x, 0 * y], smooth=smooth, noisy=smooth + 0.1 * noise(2, 33, 33))
    options = "--axes c,x,y --spacing 1/32 --location nodes"
    assert check(f"--velocity u {options}", 2, code=1)["net_flux"] == pytest.approx(0.2, abs=1e-3)
    check(f"--velocity smooth {options}")
    check(f"--velocity noisy {options}", code=1)
    project(f"--field noisy {options} --bc y=wall --scheme central4")
    assert check("", 3, "out.h5")["divergence"]["value"] < 1e-10


@pytest.mark.parametrize("stretch", [0, 0.05])
def test_a_loss_far_from_the_open_sides_is_seen(stretch):
    line = np.linspace(0, 1, 128)
    line += stretch * np.sin(2 * np.pi * line)
    t, x = mesh(np.linspace(0, 1, 41), line)
    rho = np.exp(-(((x - 0.3 - 0.4 * t) / 0.08) ** 2))
    save(rho=rho, leaky=rho * (1 - 0.03 * t), u=0.4 + 0 * x, x=line)
    options = "--velocity u --axes t,x --coords x --dt 0.025 --location nodes"
    check(f"{options} --density rho")
    budget = check(f"{options} --density leaky", 2, code=1)["budget"]
    assert budget["value"] == pytest.approx(0.03, rel=0.02)


def test_a_moving_jump_is_not_accused_and_a_standing_wave_passes():
    t, x = mesh(np.linspace(0, 1, 41), (np.arange(128) + 0.5) / 128)
    options = "--density rho --axes t,x --spacing 1/128 --dt 0.025 --location centres"
    save(rho=np.where(x < 0.3 + 0.4 * t, 2.0, 1), u=0.4 + 0 * x)
    check(f"{options} --velocity u", code=4)
    t, x = 2 * np.pi * t, 2 * np.pi * x
    save(rho=1 + 0.01 * np.sin(x) * np.cos(t), m=-0.01 * np.cos(x) * np.sin(t))
    check(f"{options} --momentum m --bc periodic")


@pytest.mark.parametrize("domain", ["faces", "thin cells", "askew cells", "coarse cells"])
def test_an_exact_advection_is_not_accused(domain):
    def density(t, x, y):
        s = 2 * (x - 0.3 * t) + y - 0.7 * t
        return 2 + (np.tanh(30 * (s - 1.5)) if domain == "coarse cells" else np.sin(s))

    times = np.linspace(0, 0.1, 5)
    if domain == "faces":
        rho = density(*mesh(times, *2 * [(np.arange(24) + 0.5) / 24]))
        save(rho=rho, u=np.full((25, 24), 0.3), v=np.full((24, 25), 0.7))
        options = "--axes t,x,y --spacing 1/24 --location faces"
    else:
        points, cells, _ = square(24)
        if domain != "coarse cells":
            points = (
                points * [1, 0.05] @ (np.eye(2) if domain == "thin cells" else [[1, 1], [-1, 1]])
            )
        rho = density(times[:, None], *points.T)
        save(rho=rho, u=0.3 + 0 * rho, v=0.7 + 0 * rho, points=points, cells=cells)
        options = "--axes t,p --points points --cells cells"
    result = run(f"in.h5 --density rho --velocity u,v --dt 0.025 {options}", program="check_mass")
    assert result.returncode in ((0,) if domain == "faces" else (0, 4)), result.stdout


def test_a_mask_that_moves_or_is_empty_cannot_be_judged():
    t, x = mesh(np.linspace(0, 0.2, 11), np.arange(50) / 50)
    inside = np.abs(x - 0.41 - t) < 0.2
    save(
        rho=np.where(inside, 2 + np.sin(3 * (x - t)), np.nan),
        u=1 + 0 * x,
        inside=inside,
        none=0 * x,
    )
    options = "--density rho --axes t,x --spacing 0.02 --dt 0.02"
    check(f"{options} --mask inside")
    check(f"{options} --mask none", code=4)
    assert "moves" in check(f"{options} --mask inside --velocity u", 3, code=4)["text"]
    arguments = f"in.h5 {options} --mask inside --velocity u -o out.h5"
    assert "moves" in refusal(arguments, 2, program="enforce_mass")


@pytest.mark.parametrize("times", [2, 3])
def test_a_table_of_totals_with_time_first(times):
    totals = 1.0 + np.arange(2 * times).reshape(times, 2)
    save(rho=np.ones((times, 2, 4)), totals=totals)
    enforce("--density rho --axes t,n,x --spacing 1 --mass totals")
    assert_close(load("rho").sum(axis=2), totals)


def test_a_list_gives_each_sample_its_total():
    save(rho=2 + noise(3, 2, 5))
    options = "--density rho --axes t,n,x --spacing 1 --mass"
    enforce(f"{options} 4,9")
    assert_close(load("rho").sum(axis=2), [[4, 9]] * 3)
    assert "3 entries" in refusal(f"in.h5 {options} 1,2,3", program="check_mass")


def test_a_source_does_not_pass_on_a_fine_grid_or_in_float16():
    x, y = mesh(*2 * [np.linspace(0, 1, 128)])
    save(u=[x, y], half=np.array([10 + x, 10 + 0 * y], "f2"))
    options = "--axes c,x,y --spacing 1/127"
    report = check(f"--velocity u {options} --tol 1e-2", code=1)
    assert report["residual"]["value"] == pytest.approx(1)
    # The rounding could explain each cell's balance, but not their sum.
    report = check(f"--velocity half {options}", code=1)
    assert report["residual"]["value"] < report["residual"]["floor"]
    assert report["net_flux"] == pytest.approx(1)


@pytest.mark.parametrize("on_cells", [False, True])
def test_shear_on_a_mesh_is_not_accused_and_a_leak_is(on_cells):
    points, cells, _ = square(40)
    x, y = (points[cells].mean(axis=1) if on_cells else points).T
    u = np.array([y * (1 - y), 0 * y])
    save(u=u, leaky=u * (1 - 0.2 * x), points=points, cells=cells)
    options = "--axes c,p --points points --cells cells --bc y-=wall,y+=wall"
    reports = [check(f"--velocity u {options}", ranks)["residual"] for ranks in (1, 3)]
    assert reports[1]["floor"] == pytest.approx(reports[0]["floor"])
    check(f"--velocity leaky {options}", code=1)


@pytest.mark.parametrize(
    "options", ["--velocity u", "--mass totals", "--mass 1 --frames 3", "--mask mask --frames 2:9"]
)
def test_a_repaired_file_passes_with_no_options(options):
    t, x = mesh(np.linspace(0, 1, 41), np.linspace(0, 1, 33))
    rho = np.exp(x - t) - 0.05 * t
    save(rho=rho, u=1 + 0 * x, totals=np.arange(41) + 1.0, mask=x < 0.5 + 0.4 * t)
    enforce(f"--density rho --axes t,x --spacing 1/32 --location nodes --dt 0.025 {options}")
    assert check("", source="out.h5")["verdict"] == "pass"
    if "mask" in options:
        assert np.array_equal(load("mask"), load("mask", "in.h5")[2:9])


def test_a_recorded_scale_follows_its_dataset():
    save(rho=np.ones((2, 2, 5)), other=np.ones((2, 2, 5)))
    enforce("--density 'rho[c=1]' --axes t,c,x --spacing 1 --scale 2,3 --offset 0,1")
    for name, total in (("/rho[c=1]", 20), ("rho[c=0]", 10), ("other[c=1]", 5)):
        assert check(f"--density '{name}'", source="out.h5")["mass"] == [[total, total]]
    t, x, y = mesh(np.arange(9) / 64, *2 * [np.arange(32) / 32])
    save(rho=2 + np.sin(2 * np.pi * (x - t)), u=np.stack([0.25 + 0 * x, 0 * y], axis=1))
    grid = "--axes t,c,x,y --spacing 1/32 --dt 1/64 --bc periodic --endpoint distinct"
    project(f"--field u --density rho --scale 4 {grid}")
    assert check("", source="out.h5")["continuity"]["value"] < 1e-3


def test_table_plot_and_export_keep_names_as_text():
    name = '=a<&"é'
    save(**{f"{name}/rho": [[1, 2.0], [1, 3.0]]})
    check(f"{LINE} --each '*' --dt 0.5 --csv a.csv --plot a.svg --vtk a.pvd", code=1)
    with open("a.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [(row["group"], row["time"], row["mass"]) for row in rows] == [
        (f"/{name}", "0.0", "3.0"),
        (f"/{name}", "0.5", "4.0"),
    ]
    assert f"/{name}, sample 0" in [text.text for text in ElementTree.parse("a.svg").iter()]
    series = read_series(next(Path().glob("*.pvd")))
    assert_close(values_and_positions(series[0.5], "density")[0], [1, 3])


def test_total_and_bound_hold_at_once():
    save(rho=[[-1, 2, 3.0]])
    enforce(f"{LINE} --mass 4 --min 0")
    assert_close(load("rho"), [[0, 1.5, 2.5]], 0)


@RANKS
@pytest.mark.parametrize(("dtype", "rounding"), [("f8", 1e-13), ("f4", 2**-24)])
def test_the_nearest_field_within_bounds(dtype, rounding, ranks):
    x = np.cumsum(np.exp(noise(41, seed=2)))
    rho, weights = (0.2 + 0.3 * noise(3, 40)).astype(dtype), np.diff(x)
    save(rho=rho, x=x)
    options = "--density rho --axes t,x --coords x --location centres --min 0.03 --max 0.6"
    enforce(f"{options} --method nearest --ranks-per-frame {ranks}", ranks)
    fixed, mass = load("rho").astype(float), rho[0].astype(float) @ weights
    for old, new in zip(rho.astype(float), fixed):
        shift = brentq(lambda mu, old=old: np.clip(old + mu, 0.03, 0.6) @ weights - mass, -9, 9)
        assert_close(new, np.clip(old + shift, 0.03, 0.6), 1e-7)
        assert new @ weights == pytest.approx(mass, rel=rounding, abs=0)
    assert fixed.min() >= 0.03 and fixed.max() <= 0.6


@pytest.mark.parametrize(
    ("mass", "expected", "off_bounds"),
    [
        (2.7, [0, 0, 0.2, 0.5, 1, 1], 0),
        (2.3, [0, 0, 0, 0.3, 1, 1], 0),
        (2.9, [0, 0, 0.2, 0.7, 1, 1], 0),  # The third value has moved as far as it was from 0.
        (3.25, [0, 0, 0.25, 1, 1, 1], 0),  # They move in the ratio of those distances.
        (3.6, [0, 0, 0.6, 1, 1, 1], 0),
        (4.5, [0.25, 0.25, 1, 1, 1, 1], 2),
        (1.5, [0, 0, 0, 0, 0.75, 0.75], 2),
        (6, [1, 1, 1, 1, 1, 1], 2),
    ],
)
def test_values_at_a_bound_move_last(mass, expected, off_bounds):
    save(rho=[[-0.01, 0, 0.1, 0.4, 1, 1.2]])
    report = enforce(f"{LINE} --mass {mass} --min 0 --max 1")
    assert_close(load("rho"), [expected])
    assert report["off_bounds"] == off_bounds
    assert ("places at a bound" in report["text"]) == (report["spilled"] > 0) == (off_bounds > 0)


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("trace", [0, 1e-9])
def test_mass_that_lands_in_a_pure_phase_is_noted(trace, ranks):
    """The surface has room for 0.5, of the 0.25 and the 2 that are missing."""
    save(rho=np.maximum(2 * [[0, 0, 0, 0, 0.5, 1, 1, 1]], trace), M=[3.75, 5.5])
    options = f"{LINE} --mass M --min 0 --max 1 --ranks-per-frame {ranks}"
    report = enforce(options, ranks)
    assert_close(load("rho")[1, :4], [0.375] * 4, 1e-8)
    assert report["frames"]["spilled"] == pytest.approx([0, 0.75])
    text = " ".join(report["text"].split())
    assert "up to 75% of it (27.3% of the total)" in text and "after every step" in text


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize(("dtype", "rounding"), [("f8", 1e-13), ("f4", 2**-24)])
def test_a_drop_gets_its_volume_back_at_its_surface(dtype, rounding, ranks):
    """Solvers leave traces in the gas, and float32 cannot hold either bound."""
    distance = np.hypot(*mesh(*2 * [np.linspace(-0.5, 0.5, 64)]))
    fraction = np.array(
        [np.clip(0.5 + 32 * (r - distance), 0, 1) for r in (0.3, 0.295, 0.31, 0.29)]
    )
    traces = 10 ** (-8 - 9 * np.abs(noise(4, 64, 64)))
    rho = (0.1 + 0.6 * np.maximum(fraction, traces)).astype(dtype)
    save(rho=rho)
    options = "--density rho --axes t,x,y --spacing 1 --min 0.1 --max 0.7"
    assert enforce(f"{options} --ranks-per-frame {ranks}", ranks)["off_bounds"] == 0
    fixed, is_pure = load("rho").astype(float), (fraction == 0) | (fraction == 1)
    assert_close(fixed[is_pure], rho[is_pure], 0 if dtype == "f8" else 1e-7)
    assert fixed.sum(axis=(1, 2)) == pytest.approx(rho[0].sum(dtype=float), rel=rounding, abs=0)
    assert (np.abs(fixed - rho[0]).sum(axis=(1, 2)) < 0.6 * np.abs(rho - rho[0]).sum(axis=(1, 2)))[
        1:
    ].all()


def test_dry_land_stays_dry_and_deep_water_rises_evenly():
    x = np.cumsum(np.exp(noise(41, seed=2)))
    depth, widths = np.maximum(noise(40), 0), np.diff(x)
    save(rho=[depth, 0.9 * depth], x=x)
    enforce("--density rho --axes t,x --coords x --location centres --min 0", 2)
    rise = brentq(lambda mu: (np.minimum(mu, 0.9 * depth) - 0.1 * depth) @ widths, 0, 9, xtol=1e-15)
    assert_close(load("rho"), [depth, 0.9 * depth + np.minimum(rise, 0.9 * depth)])


def test_rescaling_normalises_a_probability_and_leaves_masked_values():
    rho = np.abs(noise(2, 9))
    rho[:, 0] = np.nan
    save(rho=rho, mask=np.arange(9) > 0)
    enforce(f"{LINE} --mass 1 --method scale --mask mask", 2)
    assert_close(load("rho"), rho / np.nansum(rho, axis=1, keepdims=True), 1e-15)


def test_ten_thousand_float32_frames_do_not_drift():
    rho = (1 + 0.2 * noise(10_000, 4)).astype(np.float32)
    save(rho=rho)
    enforce(LINE, 2)
    totals = load("rho").astype(float).sum(axis=1)
    assert np.abs(totals / rho[0].astype(float).sum() - 1).max() <= 2**-24


def test_a_series_keeps_the_total_of_its_first_file():
    save("a.h5", rho=[1, 2, 3.0])
    save("b.h5", rho=[2, 3, 4.0])
    enforce("--density rho --axes x --spacing 1", 2, "a.h5 b.h5", "fixed/")
    assert_close(load("rho", "fixed/b.h5"), [1, 2, 3])


@pytest.mark.parametrize(
    ("program", "options", "cause"),
    [
        ("enforce_mass", "--mass 4 --min 2", "no field between 2 and inf has the total 4"),
        ("enforce_mass", "--max 0.5", "Widen"),
        ("enforce_mass", "--mass -1 --method scale", "no positive factor"),
        ("enforce_mass", "--mass budget", "--velocity"),
        ("enforce_mass", "--method clip", "nearest, scale"),
        ("enforce_mass", "--frames 1:", "NaN at index [2, 1]"),
        ("check_mass", "--mass 1 --reference rho", "one thing"),
        ("check_mass", "--velocity rho", "--dt"),
        ("check_mass", "--plot a.png", ".svg"),
    ],
)
def test_refusals(program, options, cause):
    save(rho=[[1, 2, 3.0], [1, 2, 3], [1, np.nan, 3]])
    output = "-o out.h5" if program == "enforce_mass" else ""
    assert cause in refusal(f"in.h5 {LINE} {options} {output}", 2, program=program)
