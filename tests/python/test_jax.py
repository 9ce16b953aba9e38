import divfree
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from cases import BALL, DENSITIES, POTENTIALS, PROJECTIONS, VALUES, field
from jax.test_util import check_grads
from support import assert_close, fourier_projection, noise

jax.config.update("jax_enable_x64", True)


@pytest.mark.parametrize("name", ["periodic", "held", "staggered", "solid", "mesh_nodes"])
def test_jit_and_grad(name):
    shape, keywords = PROJECTIONS[name]
    project = jax.jit(lambda u: divfree.jax.project(u, **keywords))
    wanted = divfree.Projector(shape, **keywords)(field(shape))
    jax.tree.map(assert_close, project(field(shape)), wanted)
    check_grads(lambda u: jax.tree.map(jnp.sin, project(u)), [field(shape)], 2, modes=["rev"])


def test_gradients_reach_boundary_values():
    shape, keywords = PROJECTIONS["held"]
    project = divfree.jax.wrap(divfree.Projector(shape, **keywords))
    check_grads(project, [noise(*shape), noise(2, 1, 5, seed=1)], 1, modes=["rev"])


def test_the_gradient_of_the_energy_is_the_projection_under_vmap():
    def energy(u):
        return (divfree.jax.project(u, axes="c,x,y", spacing=1, bc="periodic") ** 2).sum() / 2

    u = noise(3, 2, 8, 6).astype(np.float32)
    gradient = jax.jit(jax.vmap(jax.grad(energy)))(u)
    assert gradient.dtype == np.float32
    assert_close(gradient, [fourier_projection(one, (1, 1)) for one in u], 1e-6)


@pytest.mark.parametrize("name", ["periodic", "held", "solid"])
def test_a_model_may_forbid_promotion(name):
    shape, keywords = PROJECTIONS[name]
    layer, projector = divfree.jax.Project(shape, **keywords), divfree.Projector(shape, **keywords)
    u, w = noise(*shape), noise(*shape, seed=1)
    with jax.numpy_rank_promotion("raise"), jax.numpy_dtype_promotion("strict"):
        v, backward = jax.vjp(jax.jit(layer), u)
        (gradient,) = backward(w)
    assert_close(v, projector(u), 1e-9)
    assert_close(gradient, projector.adjoint(w), 1e-9)


@pytest.mark.parametrize("name", ["held", "solid", "mesh_nodes"])
def test_transforms(name):
    shape, keywords = PROJECTIONS[name]
    layer, projector = divfree.jax.Project(shape, **keywords), divfree.Projector(shape, **keywords)
    u, w = noise(*shape), noise(*shape, seed=1)
    assert_close(jax.jvp(layer, [u], [w])[1], projector(w), 1e-9)
    assert_close(jax.vmap(layer, -1)(np.stack([u, w], -1))[1], projector(w), 1e-9)
    hessian = jax.jit(jax.hessian(lambda a: (layer(a[0] * u + a[1] * w) ** 2).sum() / 2))
    images = np.reshape([projector(u), projector(w)], (2, -1))
    assert_close(hessian(np.ones(2)), images @ images.T, 1e-9)

    def rolled(u):
        return jax.lax.scan(lambda v, _: (layer(jnp.sin(v)), None), u, length=2)[0]

    assert_close(rolled(u), projector(np.sin(projector(np.sin(u)))), 1e-9)
    check_grads(jax.jit(rolled), [u], 1)


def test_boxes_are_exported():
    box = dict(axes="n,c,x,y", spacing=0.1, location="nodes")

    def model(psi):
        rho = divfree.jax.enforce_mass(psi, mass=1.0, min=0, **box)
        return divfree.jax.project(divfree.jax.curl(rho, **box), bc="wall", **box)

    psi = noise(2, 1, 6, 5)
    exported = jax.export.export(jax.jit(model))(0 * psi)
    flow = divfree.curl(divfree.enforce_mass(psi, mass=1, min=0, **box), **box)
    wanted = divfree.Projector(flow.shape, bc="wall", **box)(flow)
    assert_close(exported.call(psi), wanted, 1e-9)


@pytest.mark.parametrize("name", ["staggered", "mesh"])
def test_curl(name):
    shape, keywords = POTENTIALS[name]
    curl = jax.jit(lambda psi: divfree.jax.curl(psi, **keywords))
    jax.tree.map(assert_close, curl(noise(*shape)), divfree.curl(noise(*shape), **keywords))
    check_grads(curl, [noise(*shape)], 1)


@pytest.mark.parametrize("name", ["nodes", "mesh"])
def test_mass(name):
    shape, keywords = DENSITIES[name]
    rho, keywords = 1 + 0.5 * noise(*shape), dict(keywords, min=0.6, max=1.5)
    layer = jax.jit(divfree.jax.EnforceMass(shape, **keywords))
    assert_close(layer(rho), divfree.enforce_mass(rho, **keywords))
    check_grads(layer, [rho], 1, eps=1e-7)


def test_values_and_the_residual():
    shape, keywords = VALUES["rod"]
    u = noise(*shape)
    assert_close(divfree.jax.enforce_values(u, **keywords), divfree.enforce_values(u, **keywords))

    @jax.jit
    def loss(alpha):
        t, x = np.ogrid[0:1:6j, 0:1:9j]
        grid = dict(axes="t,x", spacing=1 / 8, dt=0.2, param={"alpha": alpha})
        return divfree.jax.residual(x**2 + t, equation="u_t = alpha*u_xx*cos(0)", **grid)

    assert jax.value_and_grad(loss)(2.0) == pytest.approx((9, 12))


def test_traced_solids_channels_and_bad_samples():
    keywords = dict(axes="n,c,x,y", bc="fixed", location="centres")
    solids = np.stack([BALL < 0, BALL < 1, BALL > -9])
    u = np.ones((3, 3, 9, 8), np.float32)

    def project(u, solid):
        own = dict(length=(9, 8), channels=(0, 2), scale=(1, 5, 2))
        return divfree.jax.project(u, solid=solid, **own, **keywords)

    v = jax.jit(project)(u, solids)
    assert v.dtype == np.float32 and np.isnan(v[2, ::2]).all() and (v[:, 1] == 1).all()
    physical, scale = u[:, ::2] * np.c_[[1.0, 2]][..., None], np.c_[[1.0, 2]][..., None]
    for n in 0, 1:
        wanted = divfree.Projector(physical.shape, spacing=1, solid=solids[n], **keywords)(physical)
        assert_close(v[n, ::2] * scale, wanted[n], 1e-6)
    with pytest.raises(divfree.InputError, match="sample 2"):
        project(u, solids)
    with pytest.raises(divfree.InputError, match="no derivative"):
        jax.grad(lambda solid: project(u, solid).sum())(1.0 * solids)


def test_without_float64():
    grid, solids = dict(axes="n,x,y", spacing=0.1), np.stack([BALL < 0, BALL < 1])
    rho = (2 + 0.3 * noise(2, 9, 8)).astype(np.float32)
    with jax.enable_x64(False):
        fixed = jax.jit(lambda s: divfree.jax.enforce_mass(rho, mass=1, solid=s, **grid))(solids)
        held = divfree.jax.enforce_values(rho, boundary="x", **grid)
    assert fixed.dtype == held.dtype == np.float32
    assert_close(fixed[1], divfree.enforce_mass(rho, mass=1, solid=solids[1], **grid)[1], 1e-5)
    assert_close(held, divfree.enforce_values(rho, boundary="x", **grid), 1e-5)


@pytest.mark.parametrize("kind", [np.int32, bool])
def test_whole_numbers_become_float32(kind):
    u, keywords = (3 * noise(2, 6, 5)).astype(int).astype(kind), dict(axes="c,x,y", spacing=1)
    v = divfree.jax.project(u, **keywords)
    assert v.dtype == np.float32
    assert_close(v, divfree.Projector(u.shape, **keywords)(u), 1e-4)
