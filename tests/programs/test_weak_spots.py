"""The figures that docs/accuracy.md and docs/geometry.md give for inputs outside the sweep."""

from dataclasses import replace

import numpy as np
import polytope_support
import pytest
from support import load, project, save
from sweep import SIDES, error_after, errors
from sweep_geometries import Geometry, Values, box_grid, box_mesh, middles, stacked

pytestmark = pytest.mark.slow
VALUES, GRADIENTS, SHEAR = range(3)


def assert_documented(measured, documented):
    """The manual gives two digits."""
    np.testing.assert_allclose(measured, documented, rtol=0.06)


def growth(batch, geometry, error):
    """The factors by which the errors of values, gradients and wall shear grow."""
    before = geometry.measure(error)
    return error_after(batch, geometry, error) / np.where(before > 0, before, np.nan)


def error_with_own_inflow(geometry):
    """Of the values, if the input of the last run is projected without the true boundary values."""
    project(f"--field u,v --bc {geometry.bc} {geometry.options}")
    truth = geometry.sample(geometry.flow)
    return geometry.measure([load(name).ravel() - own for name, own in zip("uv", truth)])[VALUES]


def with_options(geometry, options, **datasets):
    options = f"{geometry.options} {options}"
    return replace(geometry, options=options, datasets=geometry.datasets | datasets)


def uniform_nodes(kind):
    return box_grid(128, "uniform", "nodes", "", SIDES[kind][:2])


def refined_blocks():
    """The nodes of a square with slip walls, whose cells in a disc are split into 4 × 4."""
    tree = polytope_support.tree(32, splits=(4,))
    cells, count, none = np.array(tree.cells), len(tree.points), np.zeros(0, int)
    edges = np.unique(np.sort(np.c_[cells.ravel(), np.roll(cells, 1, 1).ravel()]), axis=0)
    values = Values(tree.points, (count,), edges, np.ones(count, bool), none, none, none)
    return Geometry(
        components=[values] * 2,
        flow=polytope_support.vortex,
        lengths=np.ones(2),
        is_periodic=[False] * 2,
        vanishing=lambda at: np.ones(len(at)),
        bc="wall",
        options="--axes p --points points --cells cells --location nodes",
        datasets={"points": tree.points, "cells": cells},
    )


@pytest.mark.parametrize(("spread", "documented"), [("auto", 0.018), ("off", 0.74)])
def test_a_bias_at_a_no_slip_wall_becomes_shear(batch, spread, documented):
    geometry = with_options(uniform_nodes("channel"), f"--spread {spread}")
    truth = geometry.sample(geometry.flow)
    bias = [np.full_like(truth[0], 0.02 * truth[0].max()), 0 * truth[1]]
    shear_error = error_after(batch, geometry, bias)[SHEAR] / geometry.measure(truth)[SHEAR]
    assert_documented(shear_error, documented)


@pytest.mark.parametrize(
    ("kind", "documented"), [("fixed", [1.6, 0.92, 0.35]), ("cavity", [2.3, 1.5, 0.78])]
)
def test_an_error_in_a_strip_is_carried_inward(batch, kind, documented):
    geometry = uniform_nodes(kind)
    x, y = geometry.components[0].points.T
    factors = []
    for width in 0.02, 0.04, 0.08:
        strip = 0.05 * np.sin(np.pi * x / 2) ** 2 * np.exp(-((y / width) ** 2))
        factors.append(growth(batch, geometry, [strip, 0 * strip])[VALUES])
    assert_documented(factors, documented)


def test_a_biased_inlet_is_carried_downstream(batch):
    geometry = uniform_nodes("inlet")
    truth = geometry.sample(geometry.flow)
    bias = [0.05 * np.exp(-8 * geometry.components[0].points[:, 0]) * own for own in truth]
    with_true_inflow = error_after(batch, geometry, bias)[VALUES]
    measured = [geometry.measure(bias)[VALUES], error_with_own_inflow(geometry), with_true_inflow]
    assert_documented(np.array(measured) / geometry.measure(truth)[VALUES], [0.009, 0.051, 0.0008])


def test_noise_at_an_inlet_is_carried_downstream(batch):
    geometry = box_mesh(32, "long", "nodes", True, SIDES["inlet"][:2])
    noise = errors(geometry, 0)["noise"]
    assert_documented(growth(batch, geometry, noise)[VALUES], 0.96)
    assert_documented(error_with_own_inflow(geometry) / geometry.measure(noise)[VALUES], 1.2)


@pytest.mark.parametrize(("location", "documented"), [("nodes", 1.5), ("centres", 1.9)])
def test_the_values_of_least_weight_take_up_the_noise(batch, location, documented):
    geometry = box_grid(64, "long", location, "", SIDES["cavity"][:2])
    weight = 10 ** np.random.default_rng(0).uniform(-1, 1, geometry.components[0].shape)
    weighted = with_options(geometry, "--weight weight", weight=weight)
    assert_documented(growth(batch, weighted, errors(geometry, 0)["noise"])[VALUES], documented)


@pytest.mark.parametrize(
    ("norm", "documented"), [("points", [0.53, 2.4]), ("volume", [0.023, 0.81])]
)
def test_cells_that_jump_in_size_favour_the_volume_norm(batch, norm, documented):
    geometry = with_options(refined_blocks(), f"--norm {norm}")
    gradient = geometry.sample(lambda at: 0.05 * polytope_support.gradient(at))
    assert_documented(growth(batch, geometry, gradient)[[VALUES, GRADIENTS]], documented)


@pytest.mark.parametrize(("cells", "documented"), [(1.5, 0.09), (2, 0.06), (3, 0.022)])
def test_a_narrow_oblique_vessel_loses_flow(cells, documented):
    places = stacked([np.arange(96.0), np.arange(64.0)])
    along = np.array([np.cos(0.5), np.sin(0.5)])
    across = (places - [0, 4.2]) @ [-along[1], along[0]] / (cells / 2)
    mask = np.abs(across) < 1
    u = along[:, None, None] * (1 - across**2) * mask
    save(u=u, mask=mask)
    project("--field u --axes c,x,y --spacing 1 --location centres --mask mask --bc mask=noslip")
    assert_documented(1 - load()[0].sum() / u[0].sum(), documented)


@pytest.mark.parametrize(("n", "documented"), [(96, 0.33), (256, 0.12)])
def test_the_ends_of_an_airfoil_are_not_resolved(n, documented):
    """Potential flow at 5° round the Joukowski image of a circle, with the Kutta condition."""
    centre, radius, turn = -0.1, 1.1, np.exp(1j * np.radians(5))
    line = middles(np.linspace(-4, 4, n + 1)) + 0.0137
    z = stacked([line, line]) @ [1, 1j]
    zeta = (z + np.sqrt(z - 2) * np.sqrt(z + 2)) / 2
    arm = zeta - centre
    is_fluid = np.abs(arm) > radius
    conjugate = 1 / turn - turn * (radius / arm) ** 2 + 2j * radius * turn.imag / arm
    velocity = np.conj(conjugate / (1 - zeta**-2)) * is_fluid
    circle = centre + radius * np.exp(2j * np.pi * np.arange(8000) / 8000)
    outline = circle + 1 / circle
    distance = np.array([np.abs(row[:, None] - outline).min(axis=1) for row in z])
    u = np.array([velocity.real, velocity.imag])
    save(u=u, sdf=np.where(is_fluid, distance, -distance), x=line, y=line)
    project("--field u --axes c,x,y --coords x,y --location centres --solid 'sdf<0'")
    assert_documented(np.abs(load() - u).max(), documented)
