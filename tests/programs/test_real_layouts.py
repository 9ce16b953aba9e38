"""Every public file is read as its source describes it, or refused for its true reason."""

import h5py
import netCDF4
import numpy as np
import pytest
from support import REAL, assert_close, load, project, refusal

PYRO = ["state/x-velocity/data", "state/y-velocity/data"]
COILS = [f"data/1/meshes/B/{axis}" for axis in "xyz"]


@pytest.mark.parametrize(
    ("name", "fields", "options"),
    [
        ("openpmd_femm_B_3d.h5", COILS, "--axes x,y,z --spacing 0.05,0.05,0.125"),
        ("piv_vortex_pair.hdf", ["u", "v"], "--axes t,y,x --coords x,y"),
        ("flow4d_aorta_highres.h5", ["u", "v", "w"], "--axes t,x,y,z --spacing 1 --mask mask"),
        ("pyro_shear_periodic.h5", PYRO, "--axes x,y --spacing 1 --bc periodic --location centres"),
    ],
)
def test_no_option_is_needed(name, fields, options):
    assert not any("smaller" in note for note in project("", 2, REAL / name)["notes"])
    with h5py.File(REAL / name) as source, h5py.File("bare.h5", "w") as bare:
        for path in [*fields, "x", "y", "mask"]:
            if path in source:
                bare[path] = source[path][()]
    project(f"--field {','.join(fields)} {options}", source="bare.h5", output="stated.h5")
    for field in fields:
        expected = load(field, "stated.h5")
        assert_close(load(field), expected, 1e-6 * np.abs(expected).max())


def test_millimetres_become_the_velocitys_metres():
    report = project("--dry-run", source=REAL / "piv_vortex_pair.hdf")
    assert "step 0.000938967" in report["input"]["grid"]["value"]
    assert report["input"]["times"]["value"] == "0 to 4"


def test_a_vtkhdf_file_is_its_own_mesh():
    report = project("", source=REAL / "vtkhdf_unstructured_v1.hdf")
    assert report["input"]["mesh"]["value"] == "3-D, 6724 nodes, 4800 cells"
    assert "/VEL" in report["input"]["field"]["value"]


def test_a_blast_wave_needs_no_option_for_its_mass():
    files = " ".join(str(REAL / f"pyclaw_sedov_t{k}.hdf") for k in (0, 1))
    report = project("", source=files, program="check_mass")
    assert report["mass"] == [2 * [pytest.approx(8, rel=1e-12)]]
    assert report["frames"]["time"] == [0, 0.1]


@pytest.mark.parametrize(
    ("names", "options", "cause"),
    [
        ("ncep_uwnd_mean.nc", "", "gives 1 component"),
        ("ncep_uwnd_mean.nc ncep_vwnd_mean.nc", "--axes t,y,x --spacing 2.5", "latitude-longitude"),
        ("piv_unwritten_component.nc", "", "/velocity_z was never written"),
        ("piv_unwritten_component.nc", "--field velocity_x,velocity_y", "not monotonic"),
        ("pyclaw_sedov_t0.hdf", "", "channels"),
        ("openpmd_femm_B_3d.h5", "--field data/1/meshes/E/x", "constant component"),
        ("matlab_v73_array.mat", "", "which dataset"),
        ("matlab_v73_array.mat", "--field string", "MATLAB's text"),
        ("filters_lzf_gzip.hdf5", "", "which dataset"),
        ("float16_special.hdf5", "", "which dataset"),
        ("nn_aneurysm_pred.npz", "", "python -m divfree convert"),
    ],
)
def test_refusals(names, options, cause):
    files = " ".join(str(REAL / name) for name in names.split())
    assert cause in refusal(f"{files} {options} -o out/")


def test_a_component_that_was_never_written_stays_so():
    options = "--field velocity_x,velocity_y,velocity_z --spacing 1"
    assert "never written" in project(options, source=REAL / "piv_unwritten_component.nc")["text"]
    with netCDF4.Dataset("out.h5") as file:
        assert file["velocity_z"][:].mask.all() and np.abs(file["velocity_x"][:]).max() < 1e3


@pytest.mark.parametrize(
    ("name", "options", "remedy"),
    [
        ("pyro_shear_periodic.h5", "--axes y,x", "--axes x,y"),
        ("flow4d_aorta_highres.h5", "--axes t,z,y,x", "--axes t,x,y,z"),
    ],
)
def test_reversed_axes_are_noticed(name, options, remedy):
    assert remedy in project(f"{options} --dry-run --force", source=REAL / name)["notes"][0]
