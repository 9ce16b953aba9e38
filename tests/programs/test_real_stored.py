"""Results that released versions wrote."""

import pytest
from support import REAL, project


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("name", ["grid", "mass", "mesh", "solid"])
def test_a_result_of_format_1_passes_with_no_options(name, ranks):
    report = project("", ranks, REAL.parent / f"stored/format1/{name}.h5", program="check_mass")
    assert report["verdict"] == "pass"
    assert name == "mass" or report["divergence"]["value"] < 1e-6


@pytest.mark.parametrize("name", ["grid", "mesh", "solid"])
def test_a_further_projection_leaves_a_result_of_format_1_alone(name):
    assert project("", source=REAL.parent / f"stored/format1/{name}.h5")["change"] < 1e-6
    assert project("", source="out.h5", program="check_mass")["verdict"] == "pass"
