"""Each example on 2% of its training: too little for accuracy, but the guarantees must hold."""

import json
import shutil

import evidence
import h5py
import numpy as np
import orbit
import pytest
from parts.experiment import ROOT, main

pytestmark = pytest.mark.filterwarnings("ignore:the input flows through side")


def variants(results):
    return results.summaries[0]["variants"]


def test_projection_and_the_discrete_curl_remove_the_divergence(shortened):
    figures = variants(shortened("kovasznay"))
    for name in ("noisy data", "soft penalty with equal weights", "soft penalty"):
        before, after = figures[name], figures[f"{name}, projected"]
        assert before["divergence"] > 1e-3 and before["drift"] > 1e-4
        assert after["divergence"] < 1e-10 and after["drift"] < 0.1 * before["drift"]
        assert after["error"] < before["error"] + figures["exact, projected"]["error"]
    assert figures["stream function, discrete curl"]["divergence"] < 1e-10
    assert figures["stream function"]["drift"] < 0.1 * figures["soft penalty"]["drift"]
    assert figures["soft penalty, true sides"]["error"] < figures["soft penalty"]["error"]
    assert figures["soft penalty, false walls"]["error"] > figures["soft penalty"]["error"]
    assert figures["exact"]["momentum"] < 1e-4


@pytest.mark.parametrize("training", ["one-step", "rolling"])
def test_only_corrected_rollouts_conserve(shortened, training):
    figures = variants(shortened("rollout"))
    for name in ("raw", "mass penalty 10", "mass penalty 100"):
        assert min(figures[f"{training}, {name}"][key] for key in ("divergence", "drift")) > 1e-5
    corrected = ("corrected afterwards", "corrected at every step", "trained through the layers")
    for name in corrected:
        assert max(figures[f"{training}, {name}"][key] for key in ("divergence", "drift")) < 1e-6
    errors = [figures[f"{training}, {name}"]["velocity error"] for name in ("raw", *corrected)]
    assert errors[1] < errors[0] and len(set(errors)) == len(errors)


def test_only_the_layer_keeps_the_flow_past_new_cylinders_free_of_divergence(shortened):
    figures = variants(shortened("cylinder"))
    corrected = ("corrected at every step", "trained through the layer")
    assert figures["raw"]["divergence"] > 1e-3
    assert all(figures[name]["divergence"] < 2e-6 for name in ("reference", *corrected))
    assert len({figures[name]["vorticity"] for name in ("raw", *corrected)}) == 3


def test_the_polar_form_and_a_central_force_keep_angular_momentum(shortened):
    figures = variants(shortened("orbit"))
    for name in ("path", "free force"):
        assert figures[name]["drift"] > 1e-3
        assert figures[f"{name}, keeping the radius"]["drift"] < 1e-12
    assert figures["central energy"]["drift"] < 1e-12


def test_check_pde_rejects_the_field_that_a_huge_weight_flattens(shortened):
    figures = variants(shortened("heat"))
    collapsed, fitted = (figures[f"sentence, 25 points, {w}"] for w in ("weight 1e6", "data only"))
    assert collapsed["residual"] < 0.2 * fitted["residual"]
    assert collapsed["rmse"] > fitted["rmse"]
    assert collapsed["verdict"] == "violation" and "initial" in collapsed["violated"]
    assert figures["exact"]["verdict"] == "pass"


def test_the_head_reads_its_prompt_and_the_layer_prescribes_values(shortened):
    results = shortened("heat")
    fitted = variants(results)["sentence, 25 points, data only"]
    assert fitted["swapped"] > 1.5 * fitted["rmse"]
    u = results.arrays[0]["sentence, no data, layers of reach 1"]
    np.testing.assert_allclose(u[..., [0, -1]], 0, atol=1e-6)
    np.testing.assert_allclose(u[:, 0], results.arrays[0]["exact"][:, 0], atol=1e-6)


def test_a_seed_repeats_its_figures_and_another_does_not(tmp_path):
    def figures(folder, seed):
        words = ["--seeds", str(seed), "--effort", "0.005", "--output", str(tmp_path / folder)]
        main("orbit", orbit.example, words)
        return json.loads((tmp_path / folder / f"orbit/{seed}/figures.json").read_text())[
            "variants"
        ]

    assert figures("a", 0) == figures("b", 0) != figures("c", 1)


@pytest.mark.parametrize("name", ["kovasznay", "rollout", "orbit", "heat"])
def test_the_example_makes_its_sample(shortened, output, name):
    shortened(name)
    with (
        h5py.File(output / f"samples/{name}.h5") as made,
        h5py.File(ROOT / f"data/{name}.h5") as kept,
    ):
        assert set(made) == set(kept)
        for key, dataset in kept.items():
            # A shortened rollout has fewer frames.
            assert (made[key].shape[1:], made[key].dtype) == (dataset.shape[1:], dataset.dtype)
        if "reference" in kept:
            np.testing.assert_allclose(made["reference"], kept["reference"], atol=1e-6)


def test_every_table_and_picture_of_the_page_comes_from_the_results(shortened, output, tmp_path):
    for name in evidence.EXAMPLES:
        shortened(name)
    original = ROOT / "docs/evidence.md"
    page = shutil.copy(original, tmp_path)
    evidence.main(["--results", str(output), "--page", str(page)])

    old, new = (
        path.read_text().split("<!-- table")[1:] for path in (original, tmp_path / original.name)
    )
    assert old and all(a != b and a.count("|") == b.count("|") for a, b in zip(old, new))
    drawn, kept = ({p.name for p in d.glob("evidence/*.png")} for d in (tmp_path, original.parent))
    assert drawn == kept
