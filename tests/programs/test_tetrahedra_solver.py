"""The iterative solve on tetrahedra, against a Cholesky factor of the assembled matrix."""

import itertools

import numpy as np
import pytest
from support import assert_close, load, noise, project, save

ARRAYS = "--field u --points points --cells cells"
INLET = f"{ARRAYS} --bc noslip,x-=fixed,x+=open"


def save_duct(cubes, steps=1.0):
    """Cuts each cube of a jittered lattice into six tetrahedra."""
    lattice = np.indices(np.add(cubes, 1)).reshape(3, -1).T
    points = (lattice + 0.05 * noise(*lattice.shape) * (lattice % cubes != 0)) * steps
    corners = np.flatnonzero((lattice < cubes).all(axis=1))
    walks = itertools.permutations([(cubes[1] + 1) * (cubes[2] + 1), cubes[2] + 1, 1])
    cells = np.concatenate([corners[:, None] + np.cumsum([0, *walk]) for walk in walks])
    save(points=points, cells=cells, u=[1, 0, 0] + 0.1 * noise(*points.shape, seed=1))


def against_factorisation(options, ranks=1, petsc=""):
    project(f"{options} -- -pc_type cholesky -pc_factor_zeropivot 0")
    factorised = load()
    report = project(f"{options} {petsc}", ranks)
    assert_close(load(), factorised, 1e-6)
    return report


@pytest.mark.parametrize(("unit", "ranks"), [(1e-9, 3), (1e9, 1)])
def test_the_units_of_the_mesh_do_not_matter(unit, ranks):
    save_duct((12, 5, 5), unit)
    report = against_factorisation(INLET, ranks)
    assert (report["solver"], report["passes"]) == ("cg+multilevel", 1)


@pytest.mark.slow
@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("sides", ["wall", "noslip,x=fixed --balance", "wall,x=fixed --balance"])
def test_closed_and_stretched_ducts(sides, ranks):
    save_duct((10, 6, 6), [2, 1, 0.7])
    report = against_factorisation(f"{ARRAYS} --bc {sides}", ranks)
    assert (report["solver"], report["passes"]) == ("cg+multilevel", 1)


@pytest.mark.slow
def test_a_long_vessel_takes_far_fewer_iterations_than_with_the_diagonal():
    save_duct((400, 6, 6))
    by_diagonal = project(f"{INLET} -- -pc_type jacobi")["iterations"]
    assert against_factorisation(INLET, 2)["iterations"] < by_diagonal / 2


@pytest.mark.slow
def test_a_vessel_that_is_too_slender_is_left_to_another_method():
    save_duct((1500, 2, 2))
    assert against_factorisation(f"{ARRAYS} --bc wall")["solver"] != "cg+multilevel"


@pytest.mark.slow
def test_another_krylov_method():
    save_duct((8, 5, 5))
    assert against_factorisation(INLET, 2, "-- -ksp_type fcg")["solver"] == "fcg+multilevel"
