"""The layers under PyTorch's transforms, tracers and compilers, and in other processes."""

import copy
import subprocess
import sys

import divfree
import numpy as np
import pytest
import torch
from cases import BALL, MESH, STRETCHED
from divfree._layers import projection
from divfree.torch import Curl, EnforceMass, EnforceValues, Polar, Project, Residual
from support import assert_close, noise
from torch.autograd import gradcheck, gradgradcheck
from torch.fx.experimental.proxy_tensor import make_fx

torch.set_num_threads(1)

CHANNEL = dict(axes="n,c,x,y", spacing=0.1, location="centres", bc="x-=fixed,y=wall")
DISTANCES = np.stack([BALL, BALL[::-1] + 0.4, BALL[:, ::-1] - 0.3])
TIME = np.r_[0:7, 40:44] / 5


class Called(torch.nn.Module):
    """Calls a layer on one tensor in some way."""

    def __init__(self, layer, call):
        super().__init__()
        self.layer, self.call = layer, call

    def forward(self, u):
        return self.call(self.layer, u)


def near(centre, spread):
    """Makes the input for a seed."""
    return lambda seed: torch.tensor(centre + spread * noise(*np.shape(centre), seed=seed))


def ones(*shape):
    return near(np.ones(shape), 0.3)


CIRCLE = np.stack([np.cos(TIME), 0.8 * np.sin(TIME), 0.6 * np.sin(TIME)], -1)
BOXES = {
    "box": lambda: (Project((1, 2, 9, 8), **CHANNEL), ones(3, 2, 9, 8)),
    "periodic": lambda: (
        Project(
            axes="n,c,x,y", length=1, bc="periodic", channels=(2, 0), scale=(1, 2, 3), offset=1
        ),
        ones(3, 3, 6, 5),
    ),
    "curl": lambda: (Curl((1, 6, 5), axes="n,x,y", **STRETCHED), ones(3, 6, 5)),
    "mass": lambda: (EnforceMass((1, 2, 9), axes="n,t,x", spacing=1, min=0.8), ones(3, 2, 9)),
    "values": lambda: (
        EnforceValues((1, 6, 5), axes="n,x,y", bc="x-=fixed", boundary=1, neumann="y", **STRETCHED),
        ones(3, 6, 5),
    ),
    "residual": lambda: (
        Called(
            Residual("u*u_x - a", (1, 9), axes="n,x", spacing=1),
            lambda layer, u: layer.residuals(u, a=u[:, 0])[0],
        ),
        ones(3, 9),
    ),
}
LAYERS = BOXES | {
    "obstacle": lambda: (Project((1, 2, 9, 8), solid=BALL < 0, **CHANNEL), ones(3, 2, 9, 8)),
    "solids": lambda: (
        Called(
            Project((1, 2, 9, 8), **CHANNEL),
            lambda layer, u: layer(u[:, :2], solid_distance=u[:, 2].detach().round(decimals=1)),
        ),
        near(np.stack([DISTANCES.round(1)] * 3, 1), 0.004),
    ),
    "mesh": lambda: (Project((1, 30, 2), axes="n,p,c", bc="y=wall", **MESH), ones(3, 30, 2)),
    "mesh curl": lambda: (Curl((1, 30), axes="n,p", **MESH), ones(3, 30)),
    "mesh mass": lambda: (EnforceMass((1, 2, 30), axes="n,t,p", **MESH), ones(3, 2, 30)),
    "radii": lambda: (
        Called(Polar(TIME), lambda layer, r: layer(r, 1.0)[1]),
        near(np.ones((3, len(TIME))), 1e-6),
    ),
    "orbit": lambda: (
        Called(Polar(TIME), lambda layer, p: layer(position=p)[1]),
        near(np.stack([CIRCLE] * 3), 1e-4),
    ),
}


def with_gradient(function, u):
    u = u.clone().requires_grad_()
    v = function(u)
    return v, *torch.autograd.grad(v.sin().sum(), u)


def assert_equal(found, wanted):
    torch.testing.assert_close(found, wanted, rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("name", LAYERS)
def test_graphs_serve_other_inputs(name):
    layer, given = LAYERS[name]()
    example, u = given(0).flip(0), given(1)
    wanted = with_gradient(layer, u)
    assert_equal(make_fx(layer)(example)(u), wanted[0])
    batch = [{0: torch.export.Dim("samples")}]
    exported = torch.export.export(layer, (example[:2],), dynamic_shapes=batch).module()
    assert_equal(with_gradient(exported, u), wanted)
    torch.compiler.reset()
    compiled = torch.compile(layer, fullgraph=True, backend="aot_eager")
    with_gradient(compiled, example)
    assert_equal(with_gradient(compiled, u), wanted)


@pytest.mark.parametrize("name", LAYERS)
def test_functional_transforms(name):
    layer, given = LAYERS[name]()
    u, other = given(0), given(1).flip(0)
    assert_equal(torch.vmap(layer, 1)(torch.stack([u, other], 1))[1], layer(other))

    def few(weights):
        return layer(u + 1e-6 * weights[0] * other + 1e-6 * weights[1] * u).ravel()[::40] * 1e6

    at = torch.zeros(2, dtype=torch.float64)
    wanted = torch.autograd.functional.jacobian(few, at)
    assert_equal(torch.func.jacrev(few)(at), wanted)
    assert_equal(torch.func.jacfwd(few)(at), wanted)


@pytest.mark.parametrize("name", LAYERS)
def test_the_meta_device(name):
    layer, given = LAYERS[name]()
    v, gradient = with_gradient(layer, given(0).to("meta"))
    assert v.is_meta and gradient.is_meta and v.shape == layer(given(0)).shape


@pytest.mark.parametrize("name", sorted(LAYERS.keys() - {"solids"}))
def test_nan_spoils_only_its_own_sample(name):
    layer, given = LAYERS[name]()
    u = given(0)
    wanted = with_gradient(layer, u)
    u[1] = torch.nan
    found = with_gradient(layer, u)
    assert found[0][1].isnan().any()
    assert_equal([each[::2] for each in found], [each[::2] for each in wanted])


@pytest.mark.slow
def test_inductor():
    box, obstacle = LAYERS["box"]()[0], LAYERS["obstacle"]()[0]
    mesh, mass = LAYERS["mesh"]()[0], LAYERS["mass"]()[0]

    def model(u):
        v = obstacle(box(u).sin())
        return mesh(v.flatten(2)[..., :30].mT).sum(2)[:, :9] + mass(2 + u[..., 0])[:, 1]

    u = ones(3, 2, 9, 8)(0)
    assert_equal(with_gradient(torch.compile(model, fullgraph=True), u), with_gradient(model, u))


def test_a_compiled_layer_with_a_length_serves_any_resolution():
    layer, _ = LAYERS["periodic"]()
    torch.compiler.reset()
    compiled = torch.compile(layer, fullgraph=True, backend="aot_eager")
    for shape in (2, 3, 6, 5), (4, 3, 8, 7), (3, 3, 9, 6):
        assert_equal(compiled(ones(*shape)(0)), layer(ones(*shape)(0)))


@pytest.mark.parametrize("obstacle", [{}, dict(solid=BALL < 0)])
def test_a_net_flux_raises_in_eager_calls_and_is_nan_in_traced_ones(obstacle):
    layer = Project((1, 2, 9, 8), axes="n,c,x,y", spacing=1, bc="fixed", **obstacle)
    u = torch.ones(3, 2, 9, 8, dtype=torch.float64)
    good = layer(u)
    u[1, 0, 0] = 2
    with pytest.raises(divfree.InputError, match="sample 1.*flux"):
        layer(u)
    torch.compiler.reset()
    for traced in (
        torch.compile(layer, fullgraph=True, backend="aot_eager"),
        torch.export.export(layer, (u,)).module(),
        lambda u: torch.vmap(layer)(u[None])[0],
    ):
        v = traced(u)
        assert v[1].isnan().all()
        assert_equal(v[::2], good[::2])


def test_a_bad_radius_is_nan_in_a_traced_call():
    layer, radius = Polar([0, 1, 2]), torch.tensor([[1.0, 1, 1], [1, -1, 1]])
    with pytest.raises(divfree.InputError, match="not positive"):
        layer(radius, 1.0)
    position, _ = torch.vmap(lambda r: layer(r, 1.0))(radius)
    assert position[0].isfinite().all() and position[1].isnan().all()


@pytest.mark.parametrize("keyword", ["solid", "solid_distance"])
@pytest.mark.parametrize("wall", [{}, dict(bc="x-=fixed,solid=wall", surface="staircase")])
def test_each_sample_has_its_own_solid(keyword, wall):
    keywords = CHANNEL | dict(axes="t,c,n,x,y") | wall
    solids = DISTANCES < 0 if keyword == "solid" else DISTANCES
    u, held = noise(2, 2, 3, 9, 8), noise(2, 2, 3, 9, 8, seed=1)
    layer = Project(u.shape, **keywords)

    def project(u, held):
        return layer(u, held, **{keyword: torch.tensor(solids)})

    inputs = [torch.tensor(each, requires_grad=True) for each in (u, held)]
    v = project(*inputs).detach().numpy()
    for n, solid in enumerate(solids):
        alone = divfree.Projector(u.shape, **keywords, **{keyword: solid})
        assert_close(v[:, :, n], alone(u, held)[:, :, n])
    assert gradcheck(project, inputs, fast_mode=True, check_forward_ad=True)
    assert gradgradcheck(project, inputs, fast_mode=True)


def test_each_sample_has_its_own_solid_for_the_mass():
    solids, keywords = DISTANCES < 0, dict(axes="n,x,y", spacing=0.1, min=0)
    rho = np.where(solids, np.nan, 1 + noise(3, 9, 8))
    layer = EnforceMass(rho.shape, **keywords)
    fixed = layer(torch.tensor(rho), 0.5, solid=solids)
    for n, solid in enumerate(solids):
        wanted = divfree.enforce_mass(rho[n : n + 1], mass=0.5, solid=solid, **keywords)
        np.testing.assert_allclose(fixed[n], wanted[0], atol=1e-12)
    assert_close(layer.total(fixed, solid=solids).numpy(), np.full(3, 0.5))


def test_only_the_recent_solids_are_kept(monkeypatch):
    made = []

    def counted(*arguments, **keywords):
        made.append(keywords.get("solid"))
        return divfree.Projector(*arguments, **keywords)

    monkeypatch.setattr(projection, "Projector", counted)
    layer, u = Project((1, 2, 9, 8), kept_solids=2, **CHANNEL), ones(2, 2, 9, 8)(0)
    solids = torch.tensor(DISTANCES < 0)[:, None]
    layer(u, solid=solids[:2])
    for chosen, new in ([1, 0], 0), ([0, 2], 1), ([2, 2], 0), ([1, 1], 1):
        made.clear()
        with_gradient(lambda u, chosen=chosen: layer(u, solid=solids[chosen]), u)
        assert len(made) == new


def test_bad_solids_are_refused():
    layer, u = Project((1, 2, 9, 8), **CHANNEL), ones(3, 2, 9, 8)(0)
    solids = torch.tensor(DISTANCES < 0)
    for keywords, message in [
        (dict(solid=solids[:2]), "axes n,x,y"),
        (dict(solid=solids.mT), "spatial axes"),
        (dict(solid=solids, solid_distance=DISTANCES), "Drop one"),
        (dict(solid=solids | torch.tensor([0, 0, 1]).bool()[:, None, None]), "sample 2.*no value"),
    ]:
        with pytest.raises(divfree.InputError, match=message):
            layer(u, **keywords)
    with pytest.raises(divfree.InputError, match="no derivative"):
        layer(u, solid_distance=torch.tensor(DISTANCES, requires_grad=True)).sum().backward()
    with pytest.raises(divfree.InputError, match="needs a solid"):
        Project(u.shape, surface="staircase", **CHANNEL)(u)
    spectral = Project(u.shape, axes="n,c,x,y", spacing=1, bc="periodic", scheme="spectral")
    with pytest.raises(divfree.InputError, match="spectral"):
        torch.vmap(lambda u: spectral(u, solid=solids))(u[None])


LOADER = """
import sys, torch, divfree.torch
layers, inputs = torch.load(sys.argv[1] + "/layers.pt", weights_only=False)
graphs = [torch.export.load(f"{sys.argv[1]}/{k}.pt2").module() for k in range(len(inputs))]
torch.save([layers[0](inputs[0])] + [g(u) for g, u in zip(graphs, inputs)], sys.argv[1] + "/v.pt")
"""


@pytest.mark.slow
def test_saved_layers_and_programs_work_in_another_process(tmp_path):
    layers, makers = zip(*(LAYERS[name]() for name in ("obstacle", "box", "mesh", "mesh curl")))
    inputs = [given(1) for given in makers]
    torch.save(([layers[0]], inputs), tmp_path / "layers.pt")
    for k, layer in enumerate(layers):
        torch.export.save(torch.export.export(layer, (makers[k](0),)), tmp_path / f"{k}.pt2")
    subprocess.run([sys.executable, "-c", LOADER, tmp_path], check=True)
    wanted = [layer(u) for layer, u in zip(layers, inputs)]
    assert_equal(torch.load(tmp_path / "v.pt"), wanted[:1] + wanted)


@pytest.mark.parametrize("start", ["fork", pytest.param("spawn", marks=pytest.mark.slow)])
def test_a_layer_works_in_a_loaders_workers(start):
    layer, given = LAYERS["obstacle"]()
    batches = [given(0), given(1)]
    wanted = [layer(u) for u in batches]
    loader = torch.utils.data.DataLoader(
        batches,
        batch_size=None,
        collate_fn=copy.deepcopy(layer),
        num_workers=1,
        multiprocessing_context=start,
    )
    assert_equal(list(loader), wanted)
