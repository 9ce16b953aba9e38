"""What the manual says of the files in data/."""

import shutil

import pytest
from parts.experiment import ROOT
from parts.programs import report_of

DATA = ROOT / "data"
HEAT = "--axes t,x --coords x --time t --equation heat --param alpha=0.1 --tol 0.1"
VALUES = "--initial sin(pi*x) --boundary 0"


@pytest.mark.parametrize("field, verdict", [("trained", "pass"), ("collapsed", "violation")])
def test_the_values_tell_the_heat_samples_apart_and_the_residual_does_not(field, verdict):
    report = report_of("check_pde", DATA / "heat.h5", f"--field {field} {HEAT} {VALUES}")
    assert report["residual"]["verdict"] == "pass"
    assert report["initial"]["verdict"] == report["boundary"]["verdict"] == verdict
    assert report["verdict"] == verdict


@pytest.mark.parametrize("name, verdict", [("reference_density", "pass"), ("density", "violation")])
def test_the_raw_rollout_drifts_in_mass(name, verdict):
    options = f"--density {name} --axes t,x,y --coords x,y --time t --bc periodic"
    assert report_of("check_mass", DATA / "rollout.h5", options)["verdict"] == verdict


def test_reparam_polar_stops_the_orbits_drift(tmp_path):
    shutil.copy(DATA / "orbit.h5", tmp_path)
    options = "--position prediction --axes n,t,c --time t --angular-momentum angular_momentum"
    drift = report_of("reparam_polar", tmp_path / "orbit.h5", f"{options} -o fixed.h5")["drift"]
    assert drift["before"] > 0.01 and drift["after"] < 1e-13
