"""The array-generic routines against the core, on random problems, in PyTorch and in JAX."""

import os
import warnings
from functools import partial

import divfree
import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch
from divfree._native import LONGEST_DENSE_AXIS, NativeMass, native_curl, native_projection
from divfree._native.jax_backend import JAX
from divfree._native.torch_backend import TORCH
from divfree._potentials import CurlMap
from mesh_support import extruded, square
from random_problems import draw_field, draw_grid, draw_space, pick

# Multiplies the number of problems, for a longer search.
EFFORT = int(os.environ.get("DIVFREE_PROPERTY_EFFORT", 1))
KINDS = ("open", "periodic", "periodic", "wall", "noslip", "fixed", "fixed")
torch.set_num_threads(1)


@pytest.fixture(autouse=True)
def quiet_and_double():
    with warnings.catch_warnings(), jax.enable_x64():
        warnings.simplefilter("ignore")
        yield


def parts(field):
    return [np.array(part, float) for part in (field if isinstance(field, tuple) else [field])]


def field(arrays):
    return arrays[0] if len(arrays) == 1 else tuple(arrays)


def given(xp, arrays):
    return [(torch.tensor if xp is TORCH else jnp.asarray)(array) for array in arrays]


def assert_close(results, expected, tolerance=1e-10, scale=0):
    scale = max(scale, *(np.nanmax(np.abs(array)) for array in expected))
    for result, array in zip(results, expected, strict=True):
        assert result.shape == array.shape
        np.testing.assert_allclose(np.asarray(result), array, rtol=0, atol=tolerance * scale)


def problems(draw, count):
    """Leaves out those that the core refuses."""
    for seed in range(count * EFFORT):
        try:
            problem = draw(np.random.default_rng(seed))
        except divfree.InputError:
            continue
        print("seed", seed)
        yield problem


def maybe_axisymmetric(rng, space):
    radial = str(pick(rng, *space.directions))
    is_periodic = f"{radial}=periodic" in space.keywords.get("bc", "")
    if space.dimension == 2 and not is_periodic and rng.random() < 0.4:
        space.keywords |= {"geometry": "axisymmetric", "radial": radial}
    return "geometry" in space.keywords


def draw_projection(rng):
    locations = (None, "nodes", "nodes", "centres", "centres", "faces")
    space = draw_grid(rng, pick(rng, KINDS, KINDS, KINDS[1:]), (2, 2, 3), locations, False)
    if rng.random() < 0.1:
        space = draw_space(rng, obstacles=False)
    has_swirl = maybe_axisymmetric(rng, space) and not space.staggered and rng.random() < 0.5
    space.has_third = has_swirl
    u, axes = draw_field(rng, space, True)
    keywords = dict(space.keywords, axes=axes, solver_tol=1e-13, balance=True)
    schemes = {"faces": [None], "centres": [None, "central2", "central4", "box"]}
    keywords["scheme"] = pick(rng, *schemes.get(keywords.get("location"), [None, "central4"]))
    keywords |= pick(rng, {}, {}, {}, {"norm": "volume"}, {"spread": "off"}, {"ends": "numpy"})
    keywords |= pick(rng, {}, {}, {}, {"crop": 1})
    u = [array + has_swirl * rng.random(array.shape) for array in parts(u)]
    projector = divfree.Projector([array.shape for array in u], **keywords)
    has_values = "fixed" in keywords.get("bc", "") and rng.random() < 0.6
    held = [rng.standard_normal(array.shape) for array in u] if has_values else []
    return projector, u, held, parts(projector(field(u), field(held) if held else None))


@pytest.mark.parametrize("xp, count", [(TORCH, 300), (JAX, 24)], ids=["torch", "jax"])
def test_projection_is_the_cores(xp, count):
    compared = 0
    for projector, u, held, expected in problems(draw_projection, count):
        if (native := native_projection(projector)) is not None:
            assert_close(native(xp, given(xp, u), given(xp, held)), expected)
            compared += 1
    assert compared > count / 2


def test_backward_pass_is_the_cores_adjoint():
    rng = np.random.default_rng(0)
    for projector, u, held, _ in problems(draw_projection, 150):
        if (native := native_projection(projector)) is None:
            continue
        inputs = [tensor.requires_grad_() for tensor in given(TORCH, u + held)]
        weights = [rng.standard_normal(array.shape) for array in u]
        v = native(TORCH, inputs[: len(u)], inputs[len(u) :])
        found = torch.autograd.grad(v, inputs, given(TORCH, weights), materialize_grads=True)
        expected = parts(projector.adjoint(field(weights), values_given=bool(held)))
        if held:
            # Without boundary values, the field's own take their place.
            whole = parts(projector.adjoint(field(weights)))
            expected += [both - own for both, own in zip(whole, expected)]
        assert_close(found, expected, 1e-9)


def stretched(count, strength=2.5):
    return np.tanh(strength * np.linspace(-1, 1, count))


def box(shape, **keywords):
    axes = "nc" + "xyz"[: len(shape)]
    projector = divfree.Projector((1, len(shape), *shape), axes=axes, **keywords)
    return projector, native_projection(projector)


CHANNEL = dict(location="nodes", bc="x=periodic,y=noslip")
DUCT = dict(location="nodes", bc="x-=fixed,x+=fixed,y=noslip")
PIPE = dict(geometry="axisymmetric", radial="y")
LONG = LONGEST_DENSE_AXIS


@pytest.mark.parametrize(
    "shape, keywords",
    [
        ((128, 128), dict(spacing=0.1, bc="periodic")),
        ((16384, 8), dict(spacing=0.1, bc="periodic")),
        ((128, 128), dict(spacing=(1, 1e-3), bc="periodic")),
        ((128, 128), dict(spacing=0.1, bc="wall", location="centres")),
        ((256, 256), dict(spacing=1e-9, bc="noslip", location="nodes")),
        ((LONG, 16), dict(spacing=1e6, bc="wall", location="nodes")),
        ((96, 128), dict(spacing=0.1)),
        ((96, 128), dict(spacing=(1, 1.45), bc="wall", location="faces")),
        ((96, 128), dict(spacing=0.1, bc="wall", location="centres", scheme="box")),
        ((96, 128), dict(spacing=0.1, scheme="central4", balance=True, **DUCT)),
        ((128, 64), dict(spacing=(1, 1e-3), **CHANNEL)),
        ((128, 129), dict(coords=(np.arange(128) / 20, stretched(129)), **CHANNEL)),
        ((96, 96), dict(coords=(stretched(96), stretched(96, 4)), balance=True, **DUCT)),
        ((96, 96), dict(coords=(stretched(97),) * 2, bc="wall", location="centres")),
        ((96, 96), dict(coords=(stretched(97),) * 2, bc="wall", location="faces")),
        ((24, 33, 24), dict(coords=(np.arange(24) / 9, stretched(33), stretched(24)), **CHANNEL)),
        ((128, 96), dict(spacing=0.1, location="nodes", bc="x=periodic,y+=noslip", **PIPE)),
        ((128, 128), dict(spacing=0.1, location="centres", bc="x=wall,y+=wall", **PIPE)),
        ((32, 32, 32), dict(spacing=1e-8, bc="wall", location="centres")),
    ],
)
def test_float32_is_divergence_free(shape, keywords):
    projector, native = box(shape, **keywords)
    rng = np.random.default_rng(0)
    noise = rng.standard_normal((len(shape), *shape))
    places = np.indices(shape).T / shape
    waves = np.sin(2 * np.pi * (places @ rng.integers(1, 3, (len(shape),) * 2)) + 1).T
    u = np.stack([noise, waves, waves + 0.01 * noise + 3]).astype("f4")
    expected = projector(u.astype(float))
    for xp in (TORCH, JAX):
        v = np.asarray(native(xp, given(xp, [u]))[0])
        assert v.dtype == np.float32
        print(projector.divergence(v), abs(v - expected).max() / abs(expected).max())
        assert projector.divergence(v).max() <= 2e-6
        assert_close([v], [expected], 1e-4)


def spectral_divergence(v, size):
    """The relative divergence on a periodic square, if both components have that size."""
    k = 2 * np.pi * np.fft.fftfreq(len(v[0]))
    k[abs(k) == np.pi] = 0
    x, y = np.fft.fft2(np.asarray(v, float))
    return abs(np.fft.ifft2(k[:, None] * x + k * y)).max() / (2 * size)


@pytest.mark.parametrize("xp", [TORCH, JAX], ids=["torch", "jax"])
@pytest.mark.parametrize("n", [127, 257, 512])
def test_float32_removes_a_periodic_gradient(xp, n):
    _, native = box((n, n), spacing=1, bc="periodic")
    wave = np.cos(2 * np.pi * (n // 2 - 1) * np.indices((n, n)).sum(0) / n + 1)
    u = np.array([[wave, wave], [np.sign(wave)] * 2], "f4")
    for v in np.asarray(native(xp, given(xp, [u]))[0]):
        assert spectral_divergence(v, 1) < 1e-6


@pytest.mark.parametrize("bc", ["periodic", "open", "wall", "noslip"])
def test_input_and_gradient_are_left_as_they_are(bc):
    _, native = box((8, 6), spacing=1, bc=bc, location="centres")
    arrays = np.random.default_rng(0).standard_normal((2, 1, 2, 8, 6))
    u, weights = given(TORCH, arrays)
    torch.autograd.grad(native(TORCH, [u.requires_grad_()]), u, weights)
    assert_close([u.detach(), weights], arrays, 0)


def test_only_boxes_of_moderate_size_are_native():
    assert box((LONG + 1, 4), spacing=1, bc="wall", location="nodes")[1] is None
    assert box((8, 8), spacing=1, density=np.ones((8, 8)))[1] is None
    assert box((8, 8), spacing=1, location="centres", mask=np.indices((8, 8)).sum(0) > 2)[1] is None


def small_duct(**keywords):
    return box((6, 5), coords=(np.arange(6.0), stretched(5, 1)), **DUCT, **keywords)


def test_derivatives_of_every_order():
    _, native = small_duct(balance=True)
    u, held = torch.randn(2, 1, 2, 6, 5, dtype=torch.float64).unbind()
    inputs = u.requires_grad_(), held.requires_grad_()

    def function(u, held):
        return native(TORCH, [u**2], [held])[0]

    options = dict(fast_mode=True, check_batched_grad=True)
    assert torch.autograd.gradcheck(function, inputs, check_forward_ad=True, **options)
    assert torch.autograd.gradgradcheck(function, inputs, check_fwd_over_rev=True, **options)
    by_torch = torch.func.jacrev(function, (0, 1))(*inputs)
    arrays = [x.detach().numpy() for x in inputs]
    by_jax = jax.jacrev(lambda u, held: native(JAX, [u**2], [held])[0], (0, 1))(*arrays)
    assert_close(by_jax, [x.detach().numpy() for x in by_torch])


def transformed(xp, function, *arrays):
    """Calls a function so that it cannot see the values."""
    if xp is JAX:
        return jax.jit(function)(*arrays)
    return torch.vmap(function)(*(array[None] for array in arrays))[0]


@pytest.mark.parametrize("xp", [TORCH, JAX], ids=["torch", "jax"])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_bad_samples_spoil_only_themselves(xp, dtype):
    projector, native = small_duct()
    u = np.random.default_rng(0).standard_normal((4, 2, 6, 5)).astype(dtype)
    u[:, 0, -1] = u[:, 0, 0]
    expected = projector(u)
    u[1, 1, 2, 2] = np.nan
    (v,) = native(xp, given(xp, [u]))
    assert np.isnan(np.asarray(v)[1]).any()
    assert_close([np.asarray(v)[[0, 2, 3]]], [expected[[0, 2, 3]]], 1e-5)

    u[2, 0, 0] += 1e-3
    with pytest.raises(divfree.InputError, match="in sample 2, frame 0: .* net flux of .* enters"):
        native(xp, given(xp, [u]))
    v = np.asarray(transformed(xp, lambda x: native(xp, [x])[0], *given(xp, [u])))
    assert np.isnan(v[2]).all()
    assert_close([v[[0, 3]]], [expected[[0, 3]]], 1e-5)


@pytest.mark.parametrize("setting", ["autocast", "medium"])
def test_global_settings_cost_no_precision(setting):
    _, native = box((48, 40), spacing=0.1, bc="wall", location="nodes")
    u = torch.randn(2, 2, 48, 40, requires_grad=True)
    weights = torch.randn_like(u)

    def both_passes():
        (v,) = native(TORCH, [u])
        return [v.detach().numpy(), torch.autograd.grad(v, u, weights)[0].numpy()]

    expected = both_passes()
    try:
        torch.set_float32_matmul_precision("medium" if setting == "medium" else "highest")
        with torch.autocast("cpu", enabled=setting == "autocast"):
            assert_close(both_passes(), expected, 1e-5)
    finally:
        torch.set_float32_matmul_precision("highest")


def test_constants_of_one_call_do_not_harm_the_next():
    projector, native = box((8, 6), spacing=0.1, **CHANNEL)
    u = torch.randn(3, 2, 8, 6)
    assert native(TORCH, [u.to("meta")])[0].shape == u.shape
    torch.func.grad(lambda x: native(TORCH, [x])[0].sum())(u)
    with torch._subclasses.FakeTensorMode() as mode:
        native(TORCH, [mode.from_tensor(u)])
    with torch.inference_mode():
        native(TORCH, [u])
    assert native(TORCH, [u[:0]])[0].shape == (0, 2, 8, 6)
    assert native(TORCH, [u.bfloat16()])[0].dtype == torch.float32
    assert_close(native(TORCH, [u]), [projector(u.numpy())], 1e-6)
    assert_close(native(TORCH, [u.double()]), [projector(u.double().numpy())])


def draw_curl(rng):
    locations = (None, "nodes", "centres", "faces")
    space = draw_grid(rng, ("open", "periodic"), (2, 2, 3), locations, False)
    space.staggered = ""
    maybe_axisymmetric(rng, space)
    potential, axes = draw_field(rng, space, space.dimension == 3)
    keywords = space.keywords | pick(rng, {}, {}, {"scheme": "central4"}, {"scheme": "box"})
    # A layer does not look for a repeated end in the values.
    keywords = {"endpoint": "distinct"} | keywords if "periodic" in str(keywords) else keywords
    potential = parts(potential)
    curl = CurlMap([array.shape for array in potential], axes, keywords)
    return curl, potential, parts(divfree.curl(field(potential), axes=axes, **keywords))


@pytest.mark.parametrize("xp, count", [(TORCH, 150), (JAX, 15)], ids=["torch", "jax"])
def test_curl_is_the_cores(xp, count):
    found = list(problems(draw_curl, count))
    assert len(found) > count / 3
    for curl, potential, expected in found:
        native = native_curl(curl)
        assert_close(native(xp, given(xp, potential)), expected)
        if xp is TORCH:
            inputs = [tensor.requires_grad_() for tensor in given(xp, potential)]
            function = lambda *x, native=native: tuple(native(TORCH, x))  # noqa: E731
            assert torch.autograd.gradcheck(function, inputs, fast_mode=True)


@pytest.mark.parametrize(
    "keywords",
    [
        dict(spacing=0.1),
        dict(spacing=0.1, bc="periodic", endpoint="distinct"),
        dict(spacing=0.1, bc="periodic", endpoint="repeated"),
        dict(spacing=0.1, bc="periodic", endpoint="distinct", scheme="central4"),
        dict(spacing=0.1, location="centres", scheme="box"),
        dict(spacing=0.1, location="nodes", **PIPE),
        dict(coords=(stretched(256),) * 2),
    ],
)
def test_float32_curl_rounds_relative_to_the_flow(keywords):
    x, y = np.indices((256, 256)) * 2 * np.pi / (256 - (keywords.get("endpoint") == "repeated"))
    potential = np.add.outer([0, 100], np.sin(x) * np.sin(y))[:, None].astype("f4")
    expected = divfree.curl(potential.astype(float), axes="ncxy", **keywords)
    projector = divfree.Projector(expected.shape, axes="ncxy", **keywords)
    native = native_curl(CurlMap(potential.shape, "ncxy", keywords))
    for xp in (TORCH, JAX):
        v = np.asarray(native(xp, given(xp, [potential]))[0])
        assert v.dtype == np.float32 and projector.divergence(v).max() <= 2e-6
        assert_close([v], [expected], 2e-6)


BOUNDS = ({}, {"min": 0}, {"max": 0.8}, {"min": 0, "max": 1}, {"min": 0.1, "max": 0.9})


def draw_mass(rng):
    space = draw_space(rng, dimensions=(1, 2, 2, 3), locations=(None, "nodes", "centres"))
    rho, axes = draw_field(rng, space, False, pick(rng, {"t": 3}, {"n": 2, "t": 3}))
    rho = pick(rng, 0.3, 0.7, 2) * rho.astype(float) + 0.5
    rho = pick(rng, rho, rho.clip(0, 1))
    geometry = space.keywords | pick(rng, {}, {}, {}, {"crop": 1})
    geometry = {"endpoint": "distinct"} | geometry if "periodic" in str(geometry) else geometry
    settings = pick(rng, *BOUNDS) | {"method": pick(rng, "interior", "nearest", "scale")}
    native = NativeMass(rho.shape, axes, geometry, **settings)
    volumes = native.total(TORCH, torch.ones(rho.shape, dtype=torch.float64)).numpy()
    mass = pick(rng, "first", *[volumes * rng.uniform(0.11, 0.79, volumes.shape)] * 3)
    return (
        native,
        rho,
        mass,
        divfree.enforce_mass(rho, axes=axes, mass=mass, **geometry, **settings),
    )


@pytest.mark.parametrize("xp, count", [(TORCH, 400), (JAX, 12)], ids=["torch", "jax"])
def test_mass_is_the_cores(xp, count):
    compared = 0
    for native, rho, mass, expected in problems(draw_mass, count):
        repair = partial(native, xp, mass=mass)
        # JAX would otherwise compile each operation by itself, which takes longer.
        assert_close([(jax.jit(repair) if xp is JAX else repair)(*given(xp, [rho]))], [expected])
        compared += 1
    assert compared > count / 3


@pytest.mark.parametrize("method", ["interior", "nearest", "scale"])
@pytest.mark.parametrize("bounds", BOUNDS)
@pytest.mark.parametrize("mean", [0.12, 0.35, 0.6])
def test_mass_has_right_derivatives_and_keeps_its_bounds_in_float32(method, bounds, mean):
    mask = np.indices((7, 6)).sum(0) > 1
    geometry = dict(coords=(stretched(7, 1), stretched(6, 1)), location="centres", mask=mask)
    native = NativeMass((2, 7, 6), "nxy", geometry, method=method, **bounds)
    rho = torch.tensor(np.random.default_rng(0).uniform(-0.1, 1.2, (2, 7, 6)))
    mass = mean * native.total(TORCH, torch.ones_like(rho))

    v = native(TORCH, torch.where(torch.tensor(mask), rho, torch.nan).float(), mass)
    assert v.dtype == torch.float32 and v[:, ~mask].isnan().all()
    assert_close([native.total(TORCH, v)], [mass.numpy()], 5e-7)
    inside = v[:, mask].double()
    assert bounds.get("min", -9) <= inside.min() and inside.max() <= bounds.get("max", 9)

    inputs = rho.requires_grad_(), mass.requires_grad_()
    for check in (torch.autograd.gradcheck, torch.autograd.gradgradcheck):
        assert check(lambda *x: native(TORCH, *x), inputs, fast_mode=True)


def test_scaling_values_of_both_signs_finds_the_factor_next_to_one():
    settings = dict(min=-1, max=1, method="scale")
    # Far from 1, a factor sends most values to −1.
    rho = np.concatenate([np.full(70, -0.01), np.linspace(0.3, 1.1, 30)])
    native = NativeMass(rho.shape, "x", dict(spacing=1), **settings)
    for mass in (15.0, 20.0, 23.0, 27.0):
        expected = divfree.enforce_mass(rho, axes="x", spacing=1, mass=mass, **settings)
        assert_close([native(TORCH, torch.tensor(rho), mass)], [expected])


def test_nodes_behind_each_other_share_one_density():
    points, _, cells = square(4, seed=1)
    points, layer, _ = extruded(points, cells, 2, 0.25)
    geometry = dict(points=points, cells=layer)
    rho = np.random.default_rng(0).random(len(points))
    v = NativeMass(rho.shape, "p", geometry, min=0)(TORCH, torch.tensor(rho), 0.05)
    assert_close([v], [divfree.enforce_mass(rho, axes="p", mass=0.05, min=0, **geometry)])


@pytest.mark.parametrize("xp", [TORCH, JAX], ids=["torch", "jax"])
@pytest.mark.parametrize(
    "settings, mass, message",
    [
        (dict(min=0, max=1), 8.001, "no field between 0 and 1 has the total 8.001"),
        (dict(min=0, method="nearest"), -1e-3, "no field between"),
        (dict(method="scale"), -1.0, "no positive factor"),
        (dict(method="scale", min=-1, max=1), -1.0, "no positive factor"),
    ],
)
def test_totals_out_of_reach(xp, settings, mass, message):
    native = NativeMass((3, 8), "nx", dict(spacing=1, location="centres"), **settings)
    rho = np.random.default_rng(0).random((3, 8))
    rho[0, 3] = np.nan
    rho, masses = given(xp, [rho, np.array([4, 4, mass])])
    with pytest.raises(divfree.InputError, match=f"in sample 2, frame 0: {message}"):
        native(xp, rho, masses)
    v = np.asarray(transformed(xp, lambda *x: native(xp, *x), rho, masses))
    assert np.isnan(v[[0, 2]]).all() and v[1].sum() == pytest.approx(4)


@pytest.mark.parametrize("axes", ["ncxy", "ncyx"])
def test_exported_graphs_serve_any_batch_and_settings(axes):
    shape = (1, 2, 40, 36)
    projector = divfree.Projector(shape, axes=axes, spacing=0.1, **CHANNEL)
    native = native_projection(projector)

    class Layer(torch.nn.Module):
        def forward(self, u):
            return native(TORCH, [u])[0]

    u = torch.randn(5, *shape[1:], requires_grad=True)
    weights = torch.randn_like(u)
    expected = [projector(u.detach().numpy()), projector.adjoint(weights.numpy())]
    batch = [{0: torch.export.Dim("n")}]
    exported = torch.export.export(Layer(), (u[:3].detach(),), dynamic_shapes=batch)
    assert not exported.state_dict
    for layer in (exported.module(), Layer()):
        with torch.autocast("cpu"):
            v = layer(u)
            assert_close([v.detach(), *torch.autograd.grad(v, u, weights)], expected, 1e-5)
