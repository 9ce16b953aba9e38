"""The array-generic projection on spheres, against the core's."""

import divfree
import numpy as np
import pytest
import torch
from divfree._native import native_projection
from random_problems import draw_field, draw_sphere
from sphere_flows import Sphere, potential, stream
from test_native import JAX, TORCH, assert_close, field, given, parts, problems
from test_native import quiet_and_double as quiet_and_double


def draw_projection(rng):
    space = draw_sphere(rng)
    for obstacle in ("mask", "solid", "solid_distance"):
        space.keywords.pop(obstacle, None)
    u, axes = draw_field(rng, space, True)
    u = parts(u)
    shapes = [array.shape for array in u]
    return divfree.Projector(shapes, axes=axes, solver_tol=1e-13, **space.keywords), u


@pytest.mark.parametrize("xp, count", [(TORCH, 40), (JAX, 4)], ids=["torch", "jax"])
def test_projection_and_its_backward_pass_are_the_cores(xp, count):
    for projector, u in problems(draw_projection, count):
        native, inputs = native_projection(projector), given(xp, u)
        assert_close(native(xp, inputs), parts(projector(field(u))), 1e-9)
        if xp is TORCH:
            v = native(xp, [tensor.requires_grad_() for tensor in inputs])
            found = torch.autograd.grad(v, inputs, given(xp, u))
            assert_close(found, parts(projector.adjoint(field(u))), 1e-9)


@pytest.mark.parametrize("kind", ["poles", "gaussian"])
def test_float32_is_enough_at_one_degree_with_360_repeated(kind):
    grid = Sphere(kind, 180)
    wind = grid.curl(stream) + grid.gradient(potential)
    wind = np.concatenate([wind, wind[..., :1]], -1)
    coords = np.r_[grid.columns, 180], grid.rows
    projector = divfree.Projector(wind.shape, axes="c,y,x", coords=coords, geometry="sphere")
    result = native_projection(projector)(TORCH, given(TORCH, [wind.astype("f4")]))
    assert_close(result, [projector(wind)], 1e-4)
