"""A public blast wave, whose solver conserves mass."""

import pytest
from support import REAL, load, project, save

OPTIONS = "--density patch1/q[c=0] --axes c,x,y,z --spacing 0.125"


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_blast_wave_keeps_its_mass_until_it_is_scaled(ranks):
    first, second = (REAL / f"pyclaw_sedov_t{k}.hdf" for k in (0, 1))
    report = project(f"{OPTIONS} --time patch1@t", ranks, f"{first} {second}", program="check_mass")
    assert report["mass"] == [2 * [pytest.approx(8, rel=1e-12)]]
    save(**{"patch1/q": 1.001 * load("patch1/q", second)})
    report = project(OPTIONS, ranks, f"{first} in.h5", code=1, program="check_mass")
    assert report["drift"]["value"] == pytest.approx(1e-3)
