"""The multigrid that serves among obstacles, against PETSc's own matrices and its diagonal."""

import numpy as np
import pytest
from support import assert_close, load, noise, project, save

slow = pytest.mark.slow
BY_PETSC = "-- -pc_type jacobi -spread_pc_type jacobi"


def save_shapes(*shape):
    """Saves noise at points and on faces, with a ball, a porous solid and a winding vessel."""
    lines = [(np.arange(n) + 0.5) / n - 0.5 for n in shape]
    x, y, *_ = places = np.meshgrid(*lines, indexing="ij")
    faces = {
        f"f{axis}": noise(*np.add(shape, np.arange(len(shape)) == axis), seed=axis)
        for axis in range(len(shape))
    }
    save(
        u=noise(len(shape), *shape),
        ball=np.linalg.norm(places, axis=0) - 0.2,
        pores=noise(*shape, seed=5) > 0.7,
        vessel=abs(y - 0.25 * np.sin(9 * x)) < 0.2,
        x=lines[0],
        y=np.tanh(5 * lines[1]),
        **faces,
    )


PLANE = "--field u --axes c,x,y --location centres"
SPACE = "--field u --axes c,x,y,z --spacing 1"
BALL = "--solid 'ball<0'"
CASES = [
    pytest.param((21, 18, 20), f"{SPACE} --location centres {BALL}", id="open"),
    pytest.param((81, 64), f"{PLANE} --spacing 1 {BALL} --bc x-=fixed,y=wall", id="fixed"),
    pytest.param(
        (21, 18, 20),
        f"{SPACE} --location nodes {BALL} --bc x-=fixed,y=noslip --spread on",
        id="spread",
        marks=slow,
    ),
    pytest.param(
        (21, 18, 20), f"--field f0,f1,f2 --axes x,y,z --spacing 1 {BALL}", id="faces", marks=slow
    ),
    pytest.param(
        (81, 64),
        f"{PLANE} --spacing 1 --solid pores --bc periodic --endpoint distinct",
        id="pores",
        marks=slow,
    ),
    pytest.param(
        (81, 64), f"{PLANE} --spacing 1 --mask vessel --bc mask=noslip", id="vessel", marks=slow
    ),
    pytest.param((81, 64), f"{PLANE} --coords x,y {BALL}", id="stretched", marks=slow),
]


@pytest.mark.parametrize(("shape", "options"), CASES)
def test_few_iterations_give_the_same_field_on_any_ranks(shape, options):
    save_shapes(*shape)
    name = "f0" if "f0" in options else "u"
    assert project(f"{options} --force --solver-tol 1e-12 {BY_PETSC}")["solver"] == "cg+jacobi"
    expected = load(name)
    for ranks in (1, 3):
        report = project(f"{options} --force", ranks)
        assert report["solver"] == "fcg+aggregation"
        assert report["iterations"] <= (70 if "pores" in options else 40)
        assert_close(load(name), expected, 1e-6)


@slow
def test_open_sides_cost_no_more_iterations_than_walls():
    """They would cost four times as many if the coarse levels missed how checkerboards fade."""
    save_shapes(32, 32, 32)
    options = f"{SPACE} --location centres {BALL} --force"
    assert project(options)["iterations"] <= project(f"{options} --bc wall")["iterations"] + 3
