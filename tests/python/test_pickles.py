"""What release 0.1.0 pickled still loads, and today's pickles name no code that may move."""

import io
import pickle
import subprocess
import sys
from pathlib import Path

import divfree
import pytest
from support import assert_close, noise

SAMPLES = Path(__file__).parent / "pickles"
LAYERS = "model held solid faces mesh mesh_curl mass values residual polar"
BOX = dict(axes="c,x,y", spacing=0.5)


def names_in(thing):
    """The names of the package that a pickle of the thing looks up, and what it loads as."""
    names = set()

    class Recorder(pickle.Unpickler):
        def find_class(self, module, name):
            names.add(f"{module}.{name}")
            return super().find_class(module, name)

    loaded = Recorder(io.BytesIO(pickle.dumps(thing))).load()
    return {name for name in names if name.startswith("divfree")}, loaded


def test_earlier_projectors_have_their_arguments_and_todays_defaults():
    samples = pickle.loads((SAMPLES / "projectors.pickle").read_bytes())
    projector, (u,), wanted = samples["periodic"]
    assert_close(projector(u), wanted)

    projector, (u,), wanted = samples["solid"]
    (shape,), keywords = projector._arguments
    assert_close(projector(u), divfree.Projector(shape, **keywords)(u))
    earlier = dict(norm="volume", spread="off", ends="numpy", surface="staircase")
    assert_close(divfree.Projector(shape, **keywords, **earlier)(u), wanted, 1e-8)


def test_an_earlier_check_of_mass_loads():
    check = pickle.loads((SAMPLES / "check.pickle").read_bytes())
    assert (check.mass.tolist(), check.drift.tolist()) == ([2, 4], [0, 1])
    assert check.verdict == "violation"


def test_a_projector_is_pickled_as_its_class_and_arguments():
    projector, u = divfree.Projector((2, 6, 5), **BOX), noise(2, 6, 5)
    names, loaded = names_in(projector)
    assert names == {"divfree._projection.Projector"}
    assert_close(names_in(loaded)[1](u), projector(u))


@pytest.fixture(scope="module")
def earlier_layers():
    import torch

    return torch.load(SAMPLES / "layers.pt", weights_only=False)


@pytest.mark.frameworks
@pytest.mark.parametrize("name", LAYERS.split())
def test_earlier_layers_give_their_results_and_can_be_saved_again(earlier_layers, name):
    import torch

    layer, arguments, wanted = earlier_layers[name]
    names, saved_again = names_in(layer)
    assert {each.rpartition(".")[0] for each in names} <= {"divfree.torch", "divfree.torch._polar"}
    for each in layer, saved_again:
        torch.testing.assert_close(each(*arguments), wanted, rtol=1e-9, atol=1e-9)


@pytest.mark.frameworks
@pytest.mark.parametrize("name", ["model", "residual"])
def test_earlier_layers_can_be_trained_and_compiled(earlier_layers, name):
    import torch

    layer, (u,), wanted = earlier_layers[name]
    assert torch.autograd.gradcheck(layer, u.clone().requires_grad_(), fast_mode=True)
    torch.testing.assert_close(torch.compile(layer, fullgraph=True, backend="eager")(u), wanted)


@pytest.mark.frameworks
def test_earlier_layers_load_in_a_process_that_has_not_imported_the_package():
    code = "import sys, torch; torch.load(sys.argv[1], weights_only=False)"
    subprocess.run([sys.executable, "-c", code, SAMPLES / "layers.pt"], check=True)


@pytest.mark.frameworks
def test_an_argument_that_is_now_refused_is_explained():
    with pytest.raises(divfree.InputError, match="saved by divfree 0.1.0.*gradient.*state_dict"):
        pickle.loads((SAMPLES / "learnt.pickle").read_bytes())


@pytest.mark.frameworks
@pytest.mark.parametrize("framework", ["torch", "jax"])
def test_a_layer_is_pickled_as_its_class_and_arguments(framework):
    layer = getattr(divfree, framework).Project((2, 6, 5), **BOX)
    names, loaded = names_in(layer)
    assert names == {f"divfree.{framework}.Project"}
    recipe = '["Layer", "Project", [2, 6, 5], "c,x,y", {"spacing": 0.5}]'
    assert loaded.__getstate__()["_recipe"] == recipe
    u = noise(2, 6, 5)
    assert_close(loaded(u), layer(u), 0)


@pytest.mark.frameworks
def test_a_polar_layer_is_pickled_as_its_class_and_arguments():
    names, loaded = names_in(divfree.torch.Polar([0, 1, 3]))
    assert names == {"divfree.torch._polar.Polar"}
    assert loaded.__getstate__()["_recipe"].startswith('["PolarForm", {"npy.zlib": ')
