"""Every result of a correcting program passes check_mass, however rough its input was."""

import numpy as np
import pytest
from batch import Batch
from mesh_support import square
from support import mesh, project, refusal, save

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
            # A budget closes exactly only if the repair leaves the flux as it is, and every value
            # has a balance.
            has_budget = frames > 1 and "--mask" not in options and "--cells" not in options
            target = rng.choice(
                ["--mass 3", "--mass 70 --min 0", "--momentum u,v"][: 2 + has_budget]
            )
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
