"""Every keyword of every layer changes the result, or is refused."""

import divfree
import numpy as np
import pytest
import torch
from cases import BALL, MESH, stretched
from divfree._layers.layer import KINDS
from divfree.torch import Curl, EnforceMass, EnforceValues, Project, Residual
from support import assert_close, noise

torch.set_num_threads(1)

GRID = dict(axes="t,c,x,y", spacing=0.1, location="nodes")
NEEDS = {
    "Project": {},
    "Curl": {},
    "EnforceMass": {},
    "EnforceValues": dict(boundary="x + y*t", initial="x", dt=0.5, blend_time=1),
    "Residual": dict(equation="u_t + a*u_xx + x*u*u_y", param={"a": 1}, dt=0.5),
}
COORDS = stretched(9), stretched(8)
ON_MESH = dict(axes="t,c,p", spacing=None, location=None, **MESH)
RING = dict(geometry="axisymmetric", radial="y", origin=1)
EDGES = [np.arange(n + 1.0) for n in (9, 8)]
# Some values of each keyword, and the other keywords beside which they should differ.
CHOICES = {
    "spacing": ((0.1, 0.2), (0.2, 0.2), {}),
    "length": ((1, 2), (2, 2), dict(spacing=None)),
    "origin": (1, 2, RING),
    "coords": (COORDS, (stretched(9, 2), COORDS[1]), dict(spacing=None)),
    "location": ("nodes", "centres", "faces", dict(bc="wall")),
    "faces": ("low", "high", dict(location="faces", bc="periodic")),
    "face_coords": (
        EDGES,
        [edges + 0.237 * (edges % 2) for edges in EDGES],
        dict(location="faces", spacing=None, coords=[edges[1:] - 0.5 for edges in EDGES]),
    ),
    "bc": ("x=periodic", "open", {}),
    "endpoint": ("repeated", "distinct", dict(bc="x=periodic")),
    "scheme": ("central2", "central4", {}),
    "ends": ("smooth", "numpy", {}),
    "geometry": ("cartesian", "axisymmetric", dict(origin=1)),
    "radial": ("x", "y", RING),
    "planet_radius": (1, 2, dict(geometry="sphere", spacing=5)),
    "points": (MESH["points"], MESH["points"] * [1, 2], ON_MESH),
    "cells": (MESH["cells"], np.delete(MESH["cells"], 7, 0), ON_MESH),
    "tags": (*(4 * (MESH["points"][:, k] == 0) for k in (0, 1)), dict(ON_MESH, bc="4=wall")),
    "mask": (BALL > 0, BALL > 1, {}),
    "solid": (BALL < 0, BALL < 1, {}),
    "solid_distance": (BALL, BALL - 0.9, {}),
    "surface": ("cut", "staircase", dict(solid_distance=BALL)),
    "crop": (0, 1, {}),
    "density": (2 + BALL, 3 + BALL, {}),
    "weight": (2 + BALL, 3 + BALL, {}),
    "balance": (True, False, dict(bc="fixed")),
    "solver_tol": (1e-10, 0, {}),
    "norm": ("points", "volume", dict(spacing=None, coords=COORDS)),
    "spread": ("on", "off", dict(bc="y=noslip")),
    "kept_solids": (None, 1, {}),
    "min": (0.5, 0.6, {}),
    "max": (1.5, 1.6, {}),
    "method": ("nearest", "scale", {}),
    "boundary": (0, 1, {}),
    "neumann": (0, 1, dict(bc="x-=fixed")),
    "initial": (0, 1, {}),
    "blend": (0.3, 0.6, {}),
    "blend_time": (0.3, 1, {}),
    "dt": (1, 2, {}),
    "time": ([0, 1, 2], [0, 1, 3], dict(dt=None)),
    "equation": ("a*u_x", "a*u_y", {}),
    "param": ({"a": 1}, {"a": 2}, {}),
    "scale": (2, 3, dict(bc="y=wall", offset=1)),
    "offset": (1, 2, dict(bc="y=wall")),
}
# Here a keyword is a true fact about the domain, on which the exact result does not depend.
INVARIANT = {
    ("Project", "planet_radius"),
    ("Curl", "offset"),
    ("Curl", "tags"),
    ("EnforceMass", "faces"),
    ("EnforceMass", "tags"),
    ("EnforceMass", "surface"),
    *(("EnforceValues", name) for name in ("geometry", "radial", "planet_radius")),
}


def outcome(kind, keywords):
    """The layer's result, or None if it refuses."""
    keywords = {name: value for name, value in keywords.items() if value is not None}
    if kind == "Curl" and "wall" in keywords.get("bc", ""):
        del keywords["bc"]
    space = (30,) if "p" in keywords["axes"] else (9, 8)
    u = torch.tensor(1 + 0.3 * noise(3, 1 if kind in ("Curl", "EnforceMass") else 2, *space))
    try:
        layer = getattr(divfree.torch, kind)(shape=u.shape, **keywords)
        if kind == "EnforceMass":
            return torch.cat([layer(u, 1.1 * layer.total(u)).ravel(), layer.total(u)])
        result = layer(u)
    except (divfree.InputError, TypeError):
        return None
    return torch.cat([part.ravel() for part in (result if type(result) is tuple else [result])])


@pytest.mark.filterwarnings("ignore:the edge of a hole")
@pytest.mark.parametrize("kind", KINDS)
def test_no_keyword_is_ignored(kind):
    assert outcome(kind, GRID | NEEDS[kind]) is not None
    ignored = set()
    for name in KINDS[kind].options.__annotations__.keys() - {"channels"}:
        *values, beside = CHOICES[name]
        results = [outcome(kind, GRID | NEEDS[kind] | beside | {name: value}) for value in values]
        a, *others = [result for result in results if result is not None] or [None]
        if others and all(a.shape == b.shape and a.allclose(b, 1e-10, 1e-10) for b in others):
            ignored.add((kind, name))
    assert ignored <= INVARIANT


@pytest.mark.parametrize(
    ("make", "keywords", "error", "message"),
    [
        (Curl, dict(solid=BALL < 0), TypeError, "unexpected keyword 'solid'"),
        (EnforceValues, dict(symmetry="x"), TypeError, "unexpected keyword 'symmetry'"),
        (EnforceMass, dict(scheme="spectral"), divfree.InputError, "`scheme` would have no"),
        (Project, dict(channels=(0, 3)), divfree.InputError, "field of 3 channels"),
        (Project, dict(channels=(0, -3)), divfree.InputError, "distinct"),
        (Project, dict(channels=(0, 1), scale=(1, 0, 1)), divfree.InputError, "cannot be undone"),
        (Project, dict(channels=(0, 1), offset=np.ones(4)), divfree.InputError, "4 entries"),
        (Project, dict(length=1), divfree.InputError, "`length` describes"),
        (EnforceValues, dict(length=1, spacing=None), divfree.InputError, "Pass location"),
    ],
)
def test_refusals_name_the_keyword(make, keywords, error, message):
    with pytest.raises(error, match=message):
        make((3, 9, 8), **dict(axes="c,x,y", spacing=1) | keywords)


def test_a_residual_has_no_other_scheme():
    with pytest.raises(divfree.InputError, match="differences of check_pde"):
        Residual("u_x", (8,), axes="x", spacing=1, bc="periodic", scheme="spectral")


SCALE, OFFSET = np.array([2.0, -3, 0.5, 7]), np.array([1.0, 0.2, -4, 5])
NORMALISED = dict(scale=torch.tensor(SCALE).reshape(1, 1, 4, 1), offset=OFFSET)
STORED = noise(2, 9, 4, 8)
PHYSICAL = STORED * SCALE[:, None] + OFFSET[:, None]
BOX = dict(axes="n,x,c,y", spacing=(0.1, 0.2), location="nodes")


def assert_replaced(result, channels, wanted):
    others = [k for k in range(4) if k not in channels]
    assert np.array_equal(result.numpy()[:, :, others], STORED[:, :, others])
    physical = result.numpy() * SCALE[:, None] + OFFSET[:, None]
    assert_close(physical[:, :, channels], wanted, 1e-9)


@pytest.mark.parametrize("obstacle", [{}, dict(solid_distance=BALL)])
def test_normalised_channels_are_projected_as_physical_ones(obstacle):
    keywords = BOX | obstacle | dict(bc="x-=fixed,y=wall")
    layer = Project(STORED.shape, channels=(2, 0), **NORMALISED, **keywords)
    u = PHYSICAL[:, :, [2, 0]]
    wanted = divfree.Projector(u.shape, **keywords)(u, u[1])
    assert_replaced(layer(torch.tensor(STORED), torch.tensor(STORED[1])), [2, 0], wanted)


def test_the_other_layers_take_normalised_channels():
    u = torch.tensor(STORED)
    mass = EnforceMass(u.shape, channels=1, min=-1, **NORMALISED, **BOX)
    assert_replaced(
        mass(u, 2.0), [1], divfree.enforce_mass(PHYSICAL[:, :, 1:2], mass=2, min=-1, **BOX)
    )
    assert_close(mass.total(u).numpy(), divfree.check_mass(PHYSICAL[:, :, 1:2], **BOX).mass)

    values = EnforceValues(u.shape, channels=(3, 1), boundary="x,y", **NORMALISED, **BOX)
    assert_replaced(
        values(u), [3, 1], divfree.enforce_values(PHYSICAL[:, :, [3, 1]], boundary="x,y", **BOX)
    )

    flow = Curl(u.shape, channels=2, **NORMALISED, **BOX)(u).numpy()
    assert_close(flow[:, :, :2], divfree.curl(PHYSICAL[:, :, 2:3], **BOX))
    assert np.array_equal(flow[:, :, 2:], STORED[:, :, [0, 1, 3]])

    (product,) = Residual("u*v^2", u.shape, channels=(3, 0), **NORMALISED, **BOX).residuals(u)
    assert_close(product.numpy(), PHYSICAL[:, :, 3] * PHYSICAL[:, :, 0] ** 2)


def test_a_scale_may_have_an_entry_for_each_chosen_channel():
    u = torch.tensor(STORED)
    short = Project(u.shape, channels=(2, 0), scale=SCALE[[2, 0]], **BOX)
    assert torch.equal(short(u), Project(u.shape, channels=(2, 0), scale=SCALE, **BOX)(u))


@pytest.mark.parametrize(
    ("keywords", "missing"),
    [
        (dict(bc="periodic"), (0, 0)),
        (dict(bc="x=periodic,y=wall", location="nodes"), (0, 1)),
        (dict(bc="x=periodic", endpoint="repeated", location="centres"), (1, 0)),
        (dict(location="faces", faces="low", bc="y=periodic"), (0, 0)),
        (dict(location="nodes", crop={"x": 1}), (3, 1)),
    ],
)
def test_a_length_serves_any_resolution(keywords, missing):
    layer = Project(axes="y,c,x", length=(3, 2), **keywords)
    for nx, ny in (8, 6), (13, 9), (8, 6):
        u, spacing = noise(ny, 2, nx), (3 / (nx - missing[0]), 2 / (ny - missing[1]))
        wanted = divfree.Projector(u.shape, axes="y,c,x", spacing=spacing, **keywords)(u)
        assert_close(layer(torch.tensor(u)).numpy(), wanted, 1e-10)


@pytest.mark.parametrize("count", [9, 20])
def test_a_length_gives_the_other_layers_their_units(count):
    box = dict(axes="x,y", length=(3, 2), location="nodes")
    x, y = torch.tensor(
        np.array(np.meshgrid(np.linspace(0, 3, count), np.linspace(0, 2, 8), indexing="ij"))
    )
    assert EnforceMass((5, 5), **box).total(x + y).item() == pytest.approx(15)
    assert torch.allclose(Curl(**box)(x * y), torch.stack([x, -y], -1))
    assert torch.allclose(EnforceValues(boundary="x*y", **box)(x * y), x * y)
    assert Residual("u_xx = 2*y", **box)(x * x * y) < 1e-20


def test_without_a_length_another_resolution_is_refused():
    with pytest.raises(divfree.InputError, match=r"has the shape \(4, 2, 7, 5\)"):
        Project((1, 2, 6, 5), axes="n,c,x,y", spacing=1)(torch.ones(4, 2, 7, 5))


@pytest.mark.parametrize(
    "keywords",
    [
        dict(geometry="axisymmetric", radial="y", spacing=0.1, origin=1, location="nodes"),
        dict(geometry="sphere", spacing=(40, 22.5), origin=(0, -78.75), location="centres"),
    ],
)
def test_curved_coordinates_give_what_the_functions_give(keywords):
    u, keywords = noise(2, 9, 8), dict(keywords, axes="c,x,y")
    rho = 1 + 0.1 * u[:1]
    wanted = divfree.Projector(u.shape, **keywords)(u)
    assert_close(Project(u.shape, **keywords)(torch.tensor(u)).numpy(), wanted, 1e-9)
    total = EnforceMass(rho.shape, **keywords).total(torch.tensor(rho))
    np.testing.assert_allclose(total, divfree.check_mass(rho, **keywords).mass)
    flow = Curl(rho.shape, **keywords)(torch.tensor(rho))
    np.testing.assert_allclose(
        flow, divfree.curl(rho, **keywords), atol=1e-12 * flow.abs().max().item()
    )


def test_whole_numbers_keep_their_digits():
    counts = torch.tensor([2**30, 1, 2])
    assert EnforceMass((3,), axes="x", spacing=1, location="centres").total(counts) == 2**30 + 3


def test_on_a_box_a_tight_tolerance_is_met_as_a_projector_meets_it():
    u = noise(2, 9, 8).astype(np.float32)
    keywords = dict(axes="c,x,y", coords=COORDS, location="nodes", bc="wall")
    direct, loose, tight = (
        Project(u.shape, solver_tol=tolerance, **keywords)(torch.tensor(u)).numpy()
        for tolerance in (None, 1e-4, 1e-9)
    )
    projector = divfree.Projector(u.shape, solver_tol=1e-9, **keywords)
    assert np.array_equal(loose, direct) and projector.divergence(loose) < 1e-4
    assert np.array_equal(tight, projector(u)) and not np.array_equal(tight, direct)
