"""check_pde against closed forms."""

import csv
from pathlib import Path

import h5py
import numpy as np
import pytest
from mesh_support import square
from scipy.special import erfc
from support import mesh, noise, project, refusal, save
from vtk_support import read_series, values_and_positions

PI = np.pi
LINE = "--field u --axes t,x --coords x --time t"
HEAT = f"{LINE} --equation heat"
ENDS = "--initial 'sin(pi*x)' --boundary 0"


def check(options, code=0, ranks=1, source="in.h5"):
    shared = f"{options} --ranks-per-frame {ranks}"
    report = project(shared, ranks, source, code=code, program="check_pde")
    assert report["verdict"] == {0: "pass", 1: "violation", 4: "cannot judge"}[code]
    return report


def check_on_all_ranks(options, code=1):
    """Compares 1, 2 and 3 ranks. The residual must be well above rounding, for digits to match."""
    first = check(options, code)
    for ranks in (2, 3):
        other = check(options, code, ranks)
        for key in {"residual", "initial", "boundary", "reference"} & first.keys():
            for figure in ("value", "floor"):
                columns = [np.array(r["frames"][key][figure], float) for r in (first, other)]
                np.testing.assert_allclose(*columns, rtol=1e-9, atol=1e-15)
    return first


def rod(alpha=0.1, points=64, frames=51, dtype="f8"):
    t, x = np.linspace(0, 5, frames), np.linspace(0, 1, points)
    u = np.exp(-alpha * PI**2 * t)[:, None] * np.sin(PI * x)
    return {"u": u.astype(dtype), "x": x.astype(dtype), "t": t.astype(dtype)}


@pytest.mark.parametrize(
    ("alpha", "points", "frames", "dtype"),
    [(0.01, 256, 200, "f4"), (0.05, 32, 20, "f4"), (0.1, 256, 200, "f8"), (0.2, 32, 20, "f8")],
)
def test_heat_passes_with_its_own_alpha_only(alpha, points, frames, dtype):
    save(**rod(alpha, points, frames, dtype))
    assert not check(f"{HEAT} --param alpha={alpha} {ENDS}")["trivial"]
    wrong = check(f"{LINE} --equation 'u_t - alpha*u_xx' --param alpha={1.5 * alpha} {ENDS}", 1)
    assert wrong["residual"]["value"] == pytest.approx(0.5 / 2.5, rel=0.01)
    assert wrong["initial"]["verdict"] == wrong["boundary"]["verdict"] == "pass"


def test_flat_field_is_a_trivial_solution():
    save(**rod() | {"u": np.full((51, 64), 0.2)})
    report = check(f"{HEAT} --param alpha=0.1 {ENDS}", 1)
    assert report["residual"]["value"] == 0
    assert report["boundary"]["rms"] == pytest.approx(0.2)
    assert report["trivial"] and "trivial solution" in report["text"]
    assert check(f"{HEAT} --param alpha=0.1", 4)["trivial"]
    check(f"{HEAT} --param alpha=0.1 --initial 0.2")
    assert not check(f"{LINE} --equation 'u_t = u_xx + 1'", 1)["trivial"]
    save(**rod() | {"u": 0.2 + 1e-3 * rod(1e-3)["u"]})
    assert check(f"{HEAT} --param alpha=0.1 {ENDS} --tol 0.01", 1)["trivial"]


@pytest.mark.parametrize(("factor", "flat", "code"), [(1, 0, 0), (2, 0, 1), (1, 1, 1)])
def test_units_change_nothing(factor, flat, code):
    data = rod()
    data["u"] = np.full_like(data["u"], 0.2) if flat else data["u"]
    save(**data)
    plain = check(f"{HEAT} --param alpha={0.1 * factor} {ENDS}", code)
    units = f"{HEAT} --param alpha={1e-5 * factor} --param L=0.1,cold=300 --boundary cold"
    units += " --initial 'cold+100*sin(pi*x/L)'"
    data = {"u": 300 + 100 * data["u"], "x": 0.1 * data["x"], "t": 100 * data["t"]}
    save(**data)
    kelvin = check(units, code)
    for key in ("residual", "initial", "boundary"):
        assert kelvin[key]["value"] == pytest.approx(plain[key]["value"], abs=1e-9)
    save(**{name: values.astype("f4") for name, values in data.items()})
    assert check(units, code)["trivial"] == flat


def test_verdict_needs_everything_given():
    data = rod()
    sparse = np.where(noise(51, 64) > 2, data["u"] + 0.01, np.nan)
    save(**data, truth=data["u"], sparse=sparse, empty=np.nan * sparse)
    good = f"{HEAT} --param alpha=0.1"
    check(f"{good} {ENDS} --reference truth")
    assert check(f"{good} --initial 'sin(pi*x)+0.01'", 1)["initial"]["rms"] == pytest.approx(0.01)
    assert check(f"{good} --boundary 'x*t'", 1)["boundary"]["max"] == pytest.approx(5)
    check(f"{good} --boundary 'x*t' --bc x-=fixed")
    assert check(f"{good} --reference sparse", 1)["reference"]["rms"] == pytest.approx(0.01)
    check(f"{good} --reference sparse --tol 0.02")
    check(f"{good} --reference empty", 4)
    check(f"{good} --tol 1e-14", 4)


def test_ripples_and_nan_are_violations():
    data = rod()
    save(**data | {"u": data["u"] + 1e-3 * np.sin(5 * PI * data["x"])})
    check(f"{HEAT} --param alpha=0.1", 1)
    data["u"][7, 3] = np.nan
    save(**data)
    assert "NaN or infinity, first in frame 7" in check(f"{HEAT} --param alpha=0.1", 1)["text"]
    save(**rod())
    check(f"{LINE} --equation 'u_t + sqrt(u - 2)'", 1)


@pytest.mark.parametrize(("step", "code"), [(0.02, 0), (0.25, 4), (0.5, 4), (0.98, 4), (1, 4)])
def test_advection_between_distant_frames_cannot_be_judged(step, code):
    t, x = step * np.arange(20), np.arange(32) / 32
    save(u=np.sin(2 * PI * (x - t[:, None])), x=x, t=t)
    check(f"{LINE} --bc periodic --equation advection --param c=1", code)


def test_coarse_grid_cannot_be_judged():
    t, x = np.linspace(0, 0.01, 20), np.linspace(0, 1, 12)
    save(u=np.exp(-49 * PI**2 * t)[:, None] * np.sin(7 * PI * x), x=x, t=t)
    check(f"{HEAT} --param alpha=1", 4)


def test_burgers_on_a_stretched_line_across_files():
    t, x = np.linspace(0, 1, 30) ** 1.2, np.sinh(np.linspace(-1.5, 1.5, 80))
    u = 0.5 - np.tanh((x - 0.5 * t[:, None]) / 0.4)
    save("a.h5", u=u[:12], x=x, t=t[:12])
    save("b.h5", u=u[12:], x=x, t=t[12:])
    save(u=u, x=x, t=t)
    options = f"{LINE} --equation burgers --param"
    whole = check(f"{options} nu=0.2")["frames"]["residual"]["value"]
    parts = check(f"{options} nu=0.2", source="a.h5 b.h5")["frames"]["residual"]["value"]
    assert whole == parts
    check_on_all_ranks(f"{options} nu=0.21")


def test_heat_on_centres_extrapolates_to_the_sides():
    lines = np.linspace(0, 1, 20), (np.arange(32) + 0.5) / 32, (np.arange(32) + 0.5) / 32
    t, x, y = mesh(*lines)
    save(T=np.exp(-0.1 * PI**2 * t) * np.sin(PI * x) * np.sin(PI * y) + x, t=lines[0])
    options = "--field T --axes t,x,y --spacing 1/32 --origin 1/64 --location centres --time t"
    assert (
        check(f"{options} --equation 'T_t=(u_xx+T_yy)/20' --boundary x")["boundary"]["max"] < 1e-6
    )
    check_on_all_ranks(f"{options} --equation heat --param alpha=0.051 --boundary x+0.001")


def test_advection_in_three_dimensions():
    t, z, x, y = mesh(0.05 * np.arange(9), *[np.linspace(0, 2 * PI, 17)] * 3)
    save(u=np.sin(x - t) * np.cos(y - 2 * t) * np.sin(z + t))
    options = "--field u --axes t,z,x,y --spacing pi/8 --dt 0.05 --bc periodic --endpoint repeated"
    check(f"{options} --equation advection --param cx=1,cy=2,cz=-1")
    check_on_all_ranks(f"{options} --equation advection --param cx=2,cy=1,cz=-1")


def test_continuity_inside_a_moving_mask():
    t, y, x = mesh(np.linspace(0, 0.5, 20), np.linspace(-1, 1, 40), np.linspace(-1, 1, 40))
    inside = np.hypot(x - 0.2 * t, y) > 0.3
    rho = np.where(inside, np.exp(-t) * (2 + np.sin(2 * x * np.exp(-t) + y)), np.nan)
    save(a=x, b=0 * y, rho=rho, c=-y, inside=inside.astype("u1"))
    options = "--axes t,y,x --spacing 2/39 --dt 0.5/19 --mask inside --equation continuity"
    assert 0.9 < check(f"{options} --field rho,a,b")["coverage"] < 1
    check(f"{options} --field a,c")
    check(f"{options} --field a,b", 1)
    check_on_all_ranks(f"{options} --field a,c,rho")


def test_navier_stokes_on_taylor_green():
    t, x, y = mesh(np.linspace(0, 2, 20), *[np.arange(32) * PI / 16] * 2)
    decay = np.exp(-0.2 * t)
    p = 2 * (np.cos(2 * x) + np.cos(2 * y)) * decay**2 / 4
    flow = [np.sin(x) * np.cos(y) * decay, -np.cos(x) * np.sin(y) * decay, p]
    save(q=np.stack(flow, -1).astype("f4"))
    options = "--field q --axes t,x,y,c --spacing pi/16 --dt 2/19 --bc periodic --endpoint distinct"
    check(f"{options} --equation navier-stokes --param nu=0.1,rho=2")
    check(f"{options} --equation 'v_xt - u_yt + 0.2*(v_x - u_y)'")
    wrong = check_on_all_ranks(f"{options} --equation navier-stokes --param nu=0.11,rho=2")
    assert [r["verdict"] for r in wrong["residuals"].values()] == ["violation"] * 2 + ["pass"]


def test_kovasznay_on_a_mesh():
    points, triangles, _ = square(32)
    x, y = points.T
    k = 20 - np.sqrt(400 + 4 * PI**2)
    u, v = 1 - np.exp(k * x) * np.cos(2 * PI * y), k / (2 * PI) * np.exp(k * x) * np.sin(2 * PI * y)
    save(u=u, v=v, p=(1 - np.exp(2 * k * x)) / 2, points=points, cells=triangles)
    options = f"--field u,v,p --points points --cells cells --equation navier-stokes --param k={k}"
    options += " --boundary '1-cos(2*pi*y),k/(2*pi)*sin(2*pi*y),0'"
    check(f"{options} --param nu=1/40 --bc x-=fixed")
    wrong = check_on_all_ranks(f"{options} --param nu=1/20")
    assert wrong["residual"]["verdict"] == wrong["boundary"]["verdict"] == "violation"


def test_poisson_on_scattered_points_in_three_dimensions():
    points = np.random.default_rng(0).random((500, 3))
    save(u=np.exp(points @ [0.5, 0.5, -0.5]), points=points)
    options = "--field u --points points --equation 'u_xx+u_yy+u_zz=a*u' --param"
    check(f"{options} a=0.75")
    check(f"{options} a=1", 1)


def test_higher_derivatives():
    t, x = np.linspace(0, 1, 41), np.linspace(0, 2, 48)
    save(u=np.sin(2 * x) * np.cos(4 * t[:, None]), x=x, t=t)
    check(f"{LINE} --equation 'u_tt + u_xxxx, u_xxx + 4*u_x'")
    check(f"{LINE} --equation 'u_tt + 1.1*u_xxxx'", 1)


def test_samples_and_outputs():
    data = rod()
    save(**data | {"u": np.stack([data["u"], rod(0.2)["u"]])})
    options = "--field u --axes n,t,x --coords x --time t --equation heat --param alpha=0.1"
    check(f"{options} --samples 0:1 --frames 20:22")
    outputs = "--csv table.csv --plot plot.svg --vtk out.pvd --vtk-frames 10"
    report = project(f"{options} {outputs}", 2, code=1, program="check_pde")
    assert "sample 1" in report["residual"]["where"]
    rows = list(csv.DictReader(Path("table.csv").read_text().splitlines()))
    assert [float(r["residual.value"]) for r in rows] == report["frames"]["residual"]["value"]
    assert "floor" in Path("plot.svg").read_text()
    residual, places = values_and_positions(read_series("out_s0001.pvd")[1.0], "residual")
    exact = -0.1 * PI**2 * np.exp(-0.2 * PI**2) * np.sin(PI * places[:, 0])
    np.testing.assert_allclose(residual, exact, atol=1e-6)


def test_recorded_settings_are_used():
    save(**rod())
    with h5py.File("in.h5", "a") as file:
        file.create_group("divfree").attrs.update(field="u", axes="t,x", coords="x", time="t")
        file["divfree"].attrs["format_version"] = 1
    assert "axes" in check("--equation heat --param alpha=0.1")["recorded"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (LINE, "Pass --equation"),
        (HEAT, "--param alpha=VALUE"),
        (f"{LINE} --equation wave", "no preset"),
        (f"{LINE} --equation 'u_t+('", "does not parse"),
        (f"{LINE} --equation u=u_t=1", "= too many"),
        (f"{LINE} --equation x+t", "does not involve the field"),
        (f"{LINE} --equation u_y", "along y"),
        (f"{LINE} --equation u_xxxxx", "more than 4"),
        (f"{LINE} --equation navier-stokes", "a velocity and a pressure"),
        (f"{LINE} --equation u_t --param u_x=1", "needs a name"),
        (f"{LINE} --equation u_t --param a=1 --param a=2", "two values"),
        (f"{LINE} --equation u_t --initial 0,1", "2 entries"),
        (f"{LINE} --equation u_t --initial 1/x", "not finite"),
        (f"{LINE} --equation u_t --initial 0 --frames 1:", "leaves out"),
        (f"{LINE} --equation u_t --boundary u", "the field itself"),
        (f"{LINE} --equation u_t --boundary 0 --bc periodic --endpoint distinct", "periodic"),
        ("--field u --axes n,x --coords x --equation u_t", "at least 2 frames"),
    ],
)
def test_refusals(options, cause):
    save(**rod())
    assert cause in refusal(f"in.h5 {options}", program="check_pde")


@pytest.mark.parametrize("kind", [1, 2], ids=["triangles", "quadrilaterals"])
def test_values_on_the_cells_of_a_mesh(kind):
    points, cells = square(16)[0], square(16)[kind]
    x, y = points[cells].mean(axis=1).T
    save(u=np.exp(x) * np.sin(2 * y), points=points, cells=cells)
    options = "--field u --points points --cells cells --equation"
    report = check(f"{options} 'u_xx+u_yy=-3*u' --boundary 'exp(x)*sin(2*y)'")
    assert report["residual"]["value"] < 1e-4 and report["boundary"]["value"] < 1e-6
    wrong = check_on_all_ranks(f"{options} 'u_xx+u_yy=-4*u' --boundary 'exp(x)*sin(2*y)+0.01'")
    assert wrong["residual"]["max"] == pytest.approx(np.max(np.exp(x) * np.sin(2 * y)), rel=1e-3)
    assert wrong["boundary"]["rms"] == pytest.approx(0.01, rel=1e-3)


def test_a_start_that_the_frames_do_not_resolve_is_not_accused():
    data = rod()
    t, x = mesh(data["t"], data["x"])
    options = f"{HEAT} --param alpha=0.1"
    save(**data | {"u": data["u"] + 0.2 * np.exp(-6.4 * PI**2 * t) * np.sin(8 * PI * x)})
    assert "faster than the frames resolve" in check(options, 4)["text"]
    check(f"{options} --frames 7:")
    check(f"{HEAT} --param alpha=0.2", 1)
    save(**data | {"u": erfc(x / np.sqrt(0.4 * t + 1e-300))})
    check(options, 4)
    save(**data | {"u": np.where(t > 0, 0, data["u"])})
    check(f"{options} {ENDS}", 1)


@pytest.mark.parametrize(("speed", "code"), [(1, 0), (10, 4), (19, 4), (20, 4)])
def test_an_aliased_wave_is_not_accused(speed, code):
    t, x = np.linspace(0, 1, 11), np.linspace(-1, 1, 64)
    save(u=np.cos(PI * speed * t)[:, None] * np.sin(PI * x), t=t, x=x)
    check(f"{LINE} --equation u_tt={speed**2}*u_xx", code)


def test_a_wrong_alpha_does_not_pass_on_a_high_floor():
    save(**rod(0.02, 1024, 101, "f4"))
    check(f"{HEAT} --param alpha=0.02")
    assert check(f"{HEAT} --param alpha=0.022", 1)["residual"]["value"] > 0.045


def test_a_time_derivative_needs_the_times():
    save(u=rod()["u"], x=rod()["x"])
    assert "--dt" in refusal("in.h5 --axes t,x --equation u_t", program="check_pde")


@pytest.mark.parametrize("frames", [slice(1, None), slice(26, None), 26, slice(48, None)])
def test_a_jump_in_time_does_not_raise_its_own_floor(frames):
    data = rod(0.02)
    data["u"][frames] *= 1.002
    save(**data)
    assert "jumps between frames" in check(f"{HEAT} --param alpha=0.02", 1)["text"]


def test_a_jump_that_a_side_causes_is_not_accused():
    data = rod(0.02)
    t, x = mesh(data["t"], data["x"])
    data["u"] += 0.01 * erfc(x / np.sqrt(0.08 * np.maximum(t - 2.5, 1e-300)))
    save(**data)
    check(f"{HEAT} --param alpha=0.02", 4)


def test_a_wave_whose_highest_difference_vanishes_along_the_sides_is_not_accused():
    x = np.linspace(0, 1, 13)
    save(u=np.cos(2 * PI * x), x=x)
    check("--field u --axes x --coords x --equation u_xx+4*pi^2*u")


def test_noise_is_found_alike_on_any_number_of_ranks():
    points, triangles, _ = square(16)
    save(u=np.exp(points[:, 0]) + 0.01 * noise(len(points)), points=points, cells=triangles)
    report = check_on_all_ranks("--field u --points points --cells cells --equation u_x=u")
    assert "has noise of about 0.0" in report["text"]


def test_a_standing_wave_has_no_jumps():
    t, x = np.linspace(0, 4, 41), np.linspace(0, 1, 12)
    save(u=np.sin(PI * t)[:, None] * np.sin(PI * x), x=x, t=t)
    check(f"{LINE} --equation 'u_tt - u_xx'")
