"""The layers: their values against NumPy's, and their derivatives against differences."""

import copy
import pickle

import divfree
import numpy as np
import pytest
import torch
from cases import (
    DENSITIES,
    HELD,
    HOLE,
    POTENTIALS,
    PROJECTIONS,
    STRETCHED,
    VALUES,
    field,
    run_program,
    stretched,
)
from divfree.torch import Curl, EnforceMass, EnforceValues, Polar, Project, Residual
from support import assert_close, mesh, noise
from torch.autograd import gradcheck, gradgradcheck

torch.set_num_threads(1)


def leaves(*fields):
    parts = [part for one in fields for part in (one if isinstance(one, tuple) else [one])]
    return tuple(torch.tensor(part, requires_grad=True) for part in parts)


def whole(parts):
    return parts if len(parts) > 1 else parts[0]


def assert_same(tensors, arrays, tolerance=1e-12):
    pairs = zip(tensors, arrays) if isinstance(tensors, tuple) else [(tensors, arrays)]
    for tensor, array in pairs:
        assert_close(tensor.detach().numpy(), array, tolerance)


def assert_derivatives(function, inputs, step=1e-6):
    assert gradcheck(function, inputs, eps=step, atol=1e-7, rtol=1e-5)
    assert gradcheck(function, inputs, check_forward_ad=True, fast_mode=True)
    assert gradgradcheck(function, inputs, fast_mode=True)


@pytest.mark.parametrize("name", PROJECTIONS)
def test_projection(name):
    shape, keywords = PROJECTIONS[name]
    layer = Project(shape, **keywords)
    u = leaves(field(shape))
    assert_same(layer(whole(u)), divfree.Projector(shape, **keywords)(field(shape)), 1e-9)
    assert_derivatives(lambda *parts: layer(whole(parts)), u)


@pytest.mark.parametrize("name", HELD)
def test_gradients_reach_boundary_values(name):
    shape, keywords = PROJECTIONS[name]
    layer = Project(shape, **keywords)
    both = leaves(field(shape), field(shape, seed=1))
    half = len(both) // 2
    assert_derivatives(lambda *parts: layer(whole(parts[:half]), whole(parts[half:])), both)


@pytest.mark.parametrize(
    "name", [name for name in POTENTIALS if "gradient" not in name and "vorticity" not in name]
)
def test_curl(name):
    shape, keywords = POTENTIALS[name]
    layer = Curl(shape, **keywords)
    assert_same(layer(*leaves(noise(*shape))), divfree.curl(noise(*shape), **keywords))
    assert_derivatives(layer, leaves(noise(*shape)))


@pytest.mark.parametrize("method", ["interior", "nearest", "scale"])
@pytest.mark.parametrize("name", DENSITIES)
def test_mass(name, method):
    shape, keywords = DENSITIES[name]
    rho = 1 + 0.5 * noise(*shape)
    settings = {**keywords, "min": 0.6, "max": 1.5, "method": method}
    layer = EnforceMass(shape, **settings)
    totals = divfree.check_mass(rho, **keywords).mass
    fixed = layer(*leaves(rho))
    assert (fixed == 0.6).any() and (fixed == 1.5).any()
    assert_same(fixed, divfree.enforce_mass(rho, **settings))
    assert_same(layer.total(*leaves(rho)), totals)
    assert_derivatives(layer, leaves(rho))
    assert_derivatives(layer, leaves(rho, np.full_like(totals, totals.mean())))


@pytest.mark.parametrize("mass", [1.5, 2.6, 2.8, 3.2, 3.7, 4.2, 5.5, 6.5])
@pytest.mark.filterwarnings("ignore:in 1 of 1 frames")
def test_mass_by_default_as_the_interior_fills_and_empties(mass):
    rho = np.array([-0.2, -0.01, 0.05, 0.35, 0.72, 1.1, 1.3])
    settings = dict(axes="x", spacing=1, min=0, max=1)
    layer = EnforceMass(rho.shape, **settings)
    fixed = layer(*leaves(rho), mass)
    assert_same(fixed, divfree.enforce_mass(rho, mass=mass, **settings))
    assert (fixed[[0, 1, 5, 6]].tolist() == [0, 0, 1, 1]) == (2 < mass < 5)
    assert_derivatives(layer, leaves(rho, np.array(mass)))


def test_missing_values_stay_out_of_the_gradient():
    (rho,) = leaves(np.where(HOLE, np.nan, 2 + noise(7, 6)))
    layer = EnforceMass(rho.shape, axes="x,y", spacing=1, mask=~HOLE, method="scale")
    layer(rho, 50.0)[~HOLE].square().sum().backward()
    assert rho.grad.isfinite().all() and rho.grad.abs().max() > 0.1


@pytest.mark.parametrize("count", [2, 5, 14])
def test_polar_form(count):
    time, radius = stretched(count), np.exp(0.1 * noise(2, count))
    momentum, angle = np.array([0.5, -2.0]), np.array([0.0, 1.0])
    layer = Polar(time, particle_mass=3)
    orbit = divfree.reparam_polar(
        radius=radius, time=time, angular_momentum=momentum, phi0=angle, particle_mass=3
    )
    assert_same(layer(*leaves(radius, momentum, angle)), orbit[:2], 1e-11)
    assert_derivatives(layer, leaves(radius, momentum, angle))


@pytest.mark.parametrize(
    "given", [(), ("angular_momentum",), ("phi0",), ("angular_momentum", "phi0")]
)
@pytest.mark.parametrize(("count", "dimension"), [(2, 2), (4, 3), (11, 2), (9, 3)])
def test_the_nearest_orbit(count, dimension, given):
    time = np.arange(count) / 2
    time[count // 2] -= 0.49  # So close to another that the quadrature leaves one out.
    angle = np.outer([1, 0.8], time) + 2
    circle = np.stack([np.cos(angle), np.sin(angle), 0.3 * np.sin(angle)], -1)[..., :dimension]
    position = 5 * (circle + 0.003 * noise(*circle.shape))
    known = dict(angular_momentum=np.array([77.0, 61.0]), phi0=np.array([2.01, 2 - 2 * np.pi]))
    known = {name: known[name] for name in given}
    layer = Polar(time, particle_mass=3)

    def fit(position, *values):
        return layer(position=position, **dict(zip(given, values)))

    orbit = divfree.reparam_polar(position=position, time=time, particle_mass=3, **known)
    assert_same(fit(*leaves(position, *known.values())), orbit[:2], 1e-9)
    # The two close times amplify rounding a hundredfold in the velocity.
    assert_derivatives(fit, leaves(position, *known.values()), step=1e-5)


@pytest.mark.parametrize(("dimension", "given"), [(2, ()), (3, ("angular_momentum", "phi0"))])
def test_the_nearest_orbit_across_gaps_that_only_some_samples_have(dimension, given):
    time = np.r_[0:7, 14, 40:42, 52:55] / 5
    angle = np.outer([1, 0.1, 0.03], time)
    circle = np.stack([np.cos(angle), 0.8 * np.sin(angle), 0.6 * np.sin(angle)], -1)
    circle = circle if dimension == 3 else np.stack([np.cos(angle), np.sin(angle)], -1)
    position = circle + 1e-4 * noise(*circle.shape)
    known = dict(angular_momentum=np.array([1, 0.1, 0.03]), phi0=np.zeros(3))
    known = {name: known[name] for name in given}
    layer = Polar(time)

    def fit(position, *values):
        return layer(position=position, **dict(zip(given, values)))

    orbit = divfree.reparam_polar(position=position, time=time, **known)
    assert np.abs(orbit.position - circle).max() < 1e-3
    assert_same(fit(*leaves(position, *known.values())), orbit[:2], 1e-9)
    # The lone point's ṙ has large weights, which amplify rounding in the differences.
    inputs = leaves(position, *known.values())
    assert gradcheck(fit, inputs, eps=1e-5, atol=1e-6, rtol=1e-5)
    assert gradcheck(fit, inputs, check_forward_ad=True, fast_mode=True)
    assert gradgradcheck(fit, inputs, fast_mode=True)


def test_radii_across_a_gap_are_refused_unless_they_tell_the_turn():
    time = np.r_[0:7, 40:47] / 5
    position, _ = Polar(time)(*leaves(np.ones(14)), 1.0)
    assert_same(position, np.stack([np.cos(time), np.sin(time)], -1))
    with pytest.raises(divfree.InputError, match="gap in time"):
        Polar(time)(*leaves(1 + 0.3 * np.cos(time)), 1.0)


def test_the_nearest_orbit_in_float32_and_under_functional_gradients():
    time = np.arange(8) / 4
    position = np.stack([np.cos(time), np.sin(time)], -1) + 0.01 * noise(8, 2)
    (position,) = leaves(position.astype("f4"))

    def loss(values):
        return Polar(time)(position=values)[1].square().sum()

    assert loss(position).dtype == torch.float32
    assert torch.equal(
        torch.func.grad(loss)(position), *torch.autograd.grad(loss(position), position)
    )


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        (dict(radius=torch.ones(3)), "Pass `angular_momentum`"),
        (dict(position=torch.ones(2, 3)), "2 or 3"),
        (dict(position=torch.ones(3, 3).cumsum(0)), "radial"),
        ({}, "either"),
    ],
)
def test_bad_orbits_are_refused(keywords, message):
    with pytest.raises(divfree.InputError, match=message):
        Polar([0, 1, 2])(**keywords)


@pytest.mark.parametrize("name", VALUES)
def test_values(name):
    shape, keywords = VALUES[name]
    layer = EnforceValues(shape, **keywords)
    assert_same(layer(*leaves(noise(*shape))), divfree.enforce_values(noise(*shape), **keywords))
    assert_derivatives(layer, leaves(noise(*shape)))


@pytest.mark.parametrize(
    ("shape", "keywords"),
    [
        (
            (2, 5, 17, 21),
            dict(
                axes="n,t,y,x",
                coords=(stretched(21)[::-1], stretched(17)),
                bc="x-=fixed",
                boundary="y",
                neumann="2*nx + t",
                initial="x",
                dt=0.1,
            ),
        ),
        (
            (7, 2, 8, 6),
            dict(axes="z,c,x,y", spacing=0.1, location="centres", bc="y=periodic", neumann="1,x"),
        ),
    ],
)
def test_neumann_conditions(shape, keywords):
    layer = EnforceValues(shape, **keywords)
    assert_same(layer(*leaves(noise(*shape))), divfree.enforce_values(noise(*shape), **keywords))
    assert gradcheck(layer, leaves(noise(*shape)), fast_mode=True)


def test_the_residual_of_polynomials_is_exact():
    lines = stretched(8), stretched(9)[::-1], stretched(7, 2)
    t, x, y = mesh(*lines)
    u = np.stack([np.stack([x**3 * y * t**2, x * y**4])] * 2)
    equations = ["u_t = nu*u_xx", "v*u_xy - v_yyy^2 + sin(pi*x)*t"]
    layer = Residual(equations, u.shape, axes="n,c,t,x,y", time=lines[0], coords=lines[1:])
    nu = np.array([0.5, 2.0])
    first, second = layer.residuals(*leaves(u), nu=torch.tensor(nu))
    assert_same(first, 2 * x**3 * y * t - nu[:, None, None, None] * 6 * x * y * t**2, 1e-9)
    wanted = 3 * x**3 * y**4 * t**2 - (24 * x * y) ** 2 + np.sin(np.pi * x) * t
    assert_same(second[1], wanted, 1e-6)


def test_the_loss_is_check_pdes_mean_square():
    equation = "u_t + u*u_y - nu*u_xx"
    keywords = dict(axes="t,x,y", dt=0.1, bc="x=periodic", location="nodes", **STRETCHED)
    t, x, y = mesh(np.arange(8) / 10, *STRETCHED["coords"])
    u = np.sin(x + t) * y
    report = run_program("check_pde", 1, field=u, equation=equation, param="nu=0.01", **keywords)
    layer = Residual(equation, u.shape, param={"nu": 0.01}, **keywords)
    assert layer(*leaves(u)).item() == pytest.approx(report["residual"]["rms"] ** 2, rel=1e-12)
    assert_derivatives(lambda u, nu: layer(u, nu=nu), leaves(u, np.array(0.01)))


@pytest.mark.parametrize(
    ("equation", "message"),
    [
        ("heat", "names no component"),
        ("u_t - u_xx", "Pass `dt` or `time`"),
        ("u_y", "y is unknown"),
        ("u_xxxxx", "more than 4"),
        ("u +", "does not parse"),
        ("u.real", "not known"),
        ("v_x + u", "v_x is no component"),
    ],
)
def test_bad_equations_are_refused(equation, message):
    with pytest.raises(divfree.InputError, match=message):
        Residual(equation, (8, 9), axes="t,x", spacing=1)(torch.zeros(8, 9))


@pytest.mark.parametrize("bc", ["periodic", "open"])
def test_types_batches_and_overflowed_gradients(bc):
    layer = Project((1, 2, 6, 5), axes="n,c,x,y", spacing=1, bc=bc)
    u = torch.tensor(noise(3, 2, 6, 5), dtype=torch.bfloat16, requires_grad=True)
    v = layer(u)
    assert v.dtype == torch.float32
    projector = divfree.Projector(u.shape, axes="n,c,x,y", spacing=1, bc=bc)
    assert projector.divergence(v.detach().numpy()).max() < 1e-6
    v.backward(torch.tensor([1, torch.inf, 1]).reshape(3, 1, 1, 1).expand_as(v))
    assert u.grad.isnan().all(dim=(1, 2, 3)).tolist() == [False, True, False]


def test_functional_gradients_are_the_same():
    curl = Curl((6, 5), axes="x,y", spacing=1)
    fix = EnforceMass((6, 5), axes="x,y", spacing=1, min=0)
    (rho,) = leaves(noise(6, 5))

    def loss(values):
        return curl(fix(values, 20.0)).square().sum()

    assert torch.equal(torch.func.grad(loss)(rho), *torch.autograd.grad(loss(rho), rho))


def test_a_model_can_be_copied_and_saved():
    model = torch.nn.Sequential(
        EnforceValues((6, 5), axes="x,y", boundary=0, **STRETCHED),
        EnforceMass((5, 6), axes="x,y", spacing=1),
        Curl((6, 5), axes="x,y", **STRETCHED),
        Project((6, 5, 2), axes="x,y,c", bc="wall", location="nodes", **STRETCHED),
    )
    (psi,) = leaves(noise(6, 5))
    for other in copy.deepcopy(model), pickle.loads(pickle.dumps(model)):
        assert torch.equal(other[2:](other[0](psi)), model[2:](model[0](psi)))
        assert torch.equal(other[1](psi.T, 1.0), model[1](psi.T, 1.0))
