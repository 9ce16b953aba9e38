import divfree
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from cases import PROJECTIONS, field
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
