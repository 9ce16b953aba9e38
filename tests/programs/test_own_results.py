"""Every result of a correcting program passes check_mass, however rough its input was."""

import numpy as np
import pytest
from batch import Batch
from mesh_support import square
from support import assert_close, load, mesh, project, refusal, save

TIMES = [0, 0.1, 0.3, 0.4, 0.7]


def random_domain(rng):
    """Returns its datasets, its options, the shape of a scalar, and those of the components."""
    kind = rng.choice(["nodes", "centres", "faces", "mask", "mesh"])
    if kind == "mesh":
        points, cells, _ = square(5, seed=rng.integers(99))
        shape = (len(points) if rng.random() < 0.5 else len(cells),)
        options = "--axes t,p --points points --cells cells"
        return dict(points=points, cells=cells), options, shape, [shape, shape]
    nx, ny = shape = tuple(rng.integers(6, 11, 2))
    extra = kind == "faces"
    x, y = (np.cumsum(rng.uniform(0.5, 1.5, n + extra)) * 10 ** rng.uniform(-1, 1) for n in shape)
    sides = rng.choice(["x-=wall", "y=wall", "x-=noslip,y-=fixed", "x=open"])
    options = f"--axes t,x,y --coords x,y --bc {sides} --location "
    options += "centres --mask mask" if kind == "mask" else kind
    mask = np.add(*mesh(np.arange(nx), np.arange(ny))) > 2
    return dict(x=x, y=y, mask=mask), options, shape, [(nx + extra, ny), (nx, ny + extra)]


def check_own_results(seeds):
    batch = Batch()
    for seed in seeds:
        rng = np.random.default_rng(seed)
        datasets, options, shape, components = random_domain(rng)
        dtype, frames = rng.choice(["f4", "f8"]), rng.choice([1, 2, 5])
        fields = {
            "u": rng.standard_normal((frames, *components[0])),
            "v": rng.standard_normal((frames, *components[1])),
            "rho": 1 + rng.random((frames, *shape)),
            "steady": 10 ** rng.random(shape),
            "source": rng.standard_normal((frames, *shape)),
            "weight": 10 ** (3 * rng.random(shape)),
        }
        fields = {name: values.astype(dtype) for name, values in fields.items()}
        save(**datasets, **fields, t=TIMES[:frames])
        if seed % 4 == 3:
            targets = ["--mass 3", "--mass 70 --min 0", "--momentum u,v", "--velocity u,v"]
            target = rng.choice(targets if frames > 1 else targets[:2])
            command = f"enforce_mass in.h5 --density rho {target}"
        else:
            density = rng.choice(["", "--density rho", "--density steady"])
            others = [f"--{name} {name}" for name in ("source", "weight") if rng.random() < 0.5]
            command = f"project_divfree in.h5 --field u,v {density} {' '.join(others)}"
        command += f" {options} --time t -o out.h5 --overwrite"
        for words in (command, "check_mass out.h5"):
            code, text = batch.run(words.split())
            assert code == 0, f"seed {seed}: {command}\n{text}"
    batch.close()


def test_a_few_random_results():
    check_own_results(range(16))


@pytest.mark.slow
def test_many_random_results():
    check_own_results(range(16, 200))


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_source_enters_the_budget_and_continuity(ranks):
    t, x = mesh(np.linspace(0, 1, 21), np.linspace(0, 1, 33))
    rho = np.exp(x - t) + t * x
    save(rho=rho, u=1 + 0 * x, source=x + t, spreading=x * t, rate=t)
    options = f"--axes t,x --spacing 1/32 --location nodes --dt 0.05 --ranks-per-frame {ranks}"
    for fields in ("--density rho --velocity u", "--velocity spreading"):
        source = "source" if "rho" in fields else "rate"
        project(f"{fields} {options}", ranks, code=1, program="check_mass")
        project(f"{fields} --source {source} {options}", ranks, program="check_mass")
    alone = f"in.h5 --density rho --source source {options}"
    assert "--velocity" in refusal(alone, ranks, program="check_mass")


def save_draining_wave():
    """A density that ignores the flow u = 1 + 2x, which drains it."""
    t, x = mesh(np.linspace(0, 0.4, 11) ** 1.3, np.linspace(0, 1, 17))
    rho = np.maximum(0, 0.8 + np.sin(7 * x + t))
    save(rho=np.stack([rho, 3 * rho[::-1]]), u=np.stack([1 + 2 * x, 0.5 + x]), t=t[:, 0])
    return t[
        :, 0
    ], "--density rho --velocity u --axes n,t,x --spacing 1/16 --location nodes --time t"


@pytest.mark.parametrize(
    ("repair", "ranks"),
    [("", 1), ("--method scale", 1), ("--min 0", 3), ("--min 0 --max 4 --method nearest", 1)],
)
def test_a_repaired_density_obeys_the_budget_of_its_own_outflow(repair, ranks):
    times, options = save_draining_wave()
    project(f"{options} {repair}", ranks, program="enforce_mass")
    rho, u = load("rho"), load("u", "in.h5")
    mass = np.trapezoid(rho, dx=1 / 16)
    outflow = (rho * u)[..., -1] - (rho * u)[..., 0]
    assert_close(np.diff(mass), -np.diff(times) * (outflow[:, 1:] + outflow[:, :-1]) / 2, 1e-11)
    assert_close(mass[:, 0], np.trapezoid(load("rho", "in.h5")[:, 0], dx=1 / 16))
    assert "--min" not in repair or rho.min() >= 0
    project("--tol 1e-11", program="check_mass", source="out.h5")


def test_a_budget_that_cannot_be_met_is_refused():
    _, options = save_draining_wave()
    assert "Widen --min" in refusal(f"in.h5 {options} --min 0.7 -o out.h5", program="enforce_mass")
    save(rho=np.ones((3, 9)), u=np.linspace([5] * 3, [-5] * 3, 9).T)
    options = "--density rho --velocity u --axes t,x --spacing 1/8 --dt 1 -o out.h5"
    assert "Save frames more often" in refusal(f"in.h5 {options}", program="enforce_mass")


def test_what_is_left_of_a_gradient_passes():
    line = np.linspace(0, 1, 12)
    x, y = mesh(line, line)
    points, cells, _ = square(6)
    grid = "--axes x,y --spacing 1/11 --location"
    triangles = "--axes p --points points --cells cells"
    problems = [
        (0 * x, 1 + 0 * x, f"{grid} nodes --bc wall"),
        (np.sin(np.pi * x), 0 * x, f"{grid} nodes --bc x=wall"),
        (x * (1 - x), np.sin(np.pi * y), f"{grid} centres --bc wall"),
        (1 + 0 * x, 2 + 0 * x, f"{grid} centres --bc wall --solid solid --norm volume"),
        (np.sin(np.pi * x * 11 / 6), np.cos(np.pi * y * 11 / 3), f"{grid} centres --bc periodic"),
        (
            *np.ones((2, len(cells))),
            f"{triangles} --bc wall --norm volume",
        ),
    ]
    batch = Batch()
    for u, v, options in problems:
        for dtype in ("f4", "f8"):
            solid = np.hypot(x - 0.5, y - 0.5) < 0.2
            save(u=u.astype(dtype), v=v.astype(dtype), solid=solid, points=points, cells=cells)
            command = f"project_divfree in.h5 --field u,v {options} --force -o out.h5 --overwrite"
            for words in (command, "check_mass out.h5"):
                code, text = batch.run(words.split())
                assert code == 0, f"{command}\n{text}"
    batch.close()


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_flow_through_a_wall_is_a_violation_though_its_net_flux_is_zero(ranks):
    x, _ = mesh(np.linspace(0, 1, 17), np.linspace(0, 1, 9))
    save(u=0 * x, v=np.cos(2 * np.pi * x))
    options = "--velocity u,v --axes x,y --spacing 1/16,1/8 --location nodes"
    project(options, ranks, program="check_mass")
    report = project(f"{options} --bc y=wall", ranks, code=1, program="check_mass")
    assert report["residual"]["value"] == pytest.approx(2 / np.pi, rel=0.02)
