"""python -m divfree convert, on files from independent writers."""

import os
import subprocess
import sys
from pathlib import Path

import h5py
import netCDF4
import numpy as np
import pytest
import scipy.io
import scipy.sparse
from divfree import InputError
from divfree.convert import convert
from support import ROOT, assert_close, fourier_projection, load, noise, project, snapshot


def command(*words):
    """Runs the converter from the sources, where there is no extension to load."""
    return subprocess.run(
        [sys.executable, "-m", "divfree", "convert", *words],
        env={**os.environ, "PYTHONPATH": str(ROOT / "python")},
        capture_output=True,
        text=True,
    )


def contents(name):
    """Converts, and returns the datasets and what was said."""
    said = "\n".join(convert(Path(name), Path("out.h5")))
    with h5py.File("out.h5") as file:
        names = []
        file.visit(names.append)
        return {n: file[n][()] for n in names if isinstance(file[n], h5py.Dataset)}, said


def refusal(name):
    before = snapshot()
    with pytest.raises(InputError) as caught:
        convert(Path(name))
    assert snapshot() == before
    return str(caught.value)


def test_the_command_feeds_the_programs_and_keeps_what_exists():
    u = noise(2, 6, 5)
    np.save("in.npy", np.asfortranarray(u.astype(">f8")))
    assert command("in.npy").stdout == "Wrote in.h5\n  data  (2, 6, 5)  float64\n"
    project("--field data --axes c,x,y --spacing 1 --bc periodic")
    assert_close(load("data"), fourier_projection(u, (1, 1)))
    Path("in.msh").write_text("$MeshFormat\n4.1 0 8\n")
    before = snapshot()
    for words, message in [
        (["in.msh", "-o", "mesh.h5"], "--mesh"),
        (["in.npy"], "--overwrite"),
        (["in.npy", "-o", "in.npy", "--overwrite"], "is the input"),
        (["in.npy", "-o", "no/folder.h5"], "folder"),
        (["in.h5"], "HDF5 already"),
        (["absent.npy"], "Check the path"),
    ]:
        result = command(*words)
        assert result.returncode == 2 and message in result.stderr
    assert snapshot() == before
    assert command("in.npy", "-o", "out.h5", "--overwrite").returncode == 0
    assert_close(load("data"), u, 0)


def test_npz():
    arrays = {"u é": noise(3, 1).astype("f4"), "a/b": np.arange(3), "ok": noise(4) > 0, "nu": 0.1}
    np.savez_compressed("in.npz", note="é", day=np.datetime64("2020"), **arrays)
    found, said = contents("in.npz")
    assert found.pop("note").decode() == "é" and "Skipped day" in said
    np.testing.assert_equal(found, arrays)
    assert found["u é"].dtype == np.float32


class Witness:
    def __reduce__(self):
        return os.mkdir, ("unpickled",)


def test_pickles_are_never_loaded():
    np.savez("in.npz", {"u": Witness()}, x=noise(3))
    np.save("in.npy", {"u": Witness()})
    for name in "in.npz", "in.npy":
        assert "numpy.savez(FILE, **arrays)" in refusal(name)


def test_matlab():
    arrays = {"u": noise(2, 3, 4), "row": noise(1, 5), "z": noise(2, 2) + 1j}
    others = {"cell": np.array([1, "a"], object), "sparse": scipy.sparse.eye(3).tocsc()}
    scipy.io.savemat("in.mat", {**arrays, **others, "s": {"x": noise(3, 1)}}, do_compression=True)
    found, said = contents("in.mat")
    np.testing.assert_equal(found, {**arrays, "s/x": noise(3, 1)})
    assert "Skipped cell" in said and "Skipped sparse" in said


@pytest.mark.parametrize("kind", ["NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET"])
def test_netcdf_reads_back_the_same(kind):
    with netCDF4.Dataset("in.nc", "w", format=kind) as file:
        file.title = "wind é"
        for name, size in {"time": None, "y": 3, "x": 4, "side": 2}.items():
            file.createDimension(name, size)
        file.createVariable("x", "f4", ["x"])[:] = [3, 2, 1, 0]
        file.createVariable("side", "i4", ["y"])[:] = [5, 6, 7]
        file.createVariable("höhe", "f8")[...] = 10
        file.createVariable("unwritten", "f4", ["time", "side"])
        u = file.createVariable("u", "i2", ["time", "y", "x"], fill_value=-99)
        u.setncatts({"scale_factor": 0.01, "add_offset": 2.0, "units": "m/s", "range": [1.0, 2.0]})
        u[:] = np.ma.masked_less(noise(2, 3, 4), -1)
    convert(Path("in.nc"))
    with netCDF4.Dataset("in.nc") as old, netCDF4.Dataset("in.h5") as new:
        assert new.__dict__ == old.__dict__
        assert set(new.variables) == set(old.variables)
        for name, variable in old.variables.items():
            assert (new[name].dimensions, new[name].dtype) == (variable.dimensions, variable.dtype)
            np.testing.assert_equal(new[name].__dict__, variable.__dict__)
            assert new[name][...].tolist() == variable[...].tolist()
    with h5py.File("in.h5") as file:
        assert file["u"].dims[2][0] == file["x"]
        assert file["y"].attrs["NAME"].startswith(b"This is a netCDF dimension but not")


@pytest.mark.parametrize("name", ["in.npy", "in.npz", "in.mat", "in.nc"])
def test_a_file_that_is_cut_short_is_refused(name):
    np.save("in.npy", noise(99))
    np.savez("in.npz", u=noise(99))
    scipy.io.savemat("in.mat", {"u": noise(99)})
    with netCDF4.Dataset("in.nc", "w", format="NETCDF3_CLASSIC") as file:
        file.createDimension("x", 99)
        file.createVariable("u", "f8", ["x"])[:] = noise(99)
    os.truncate(name, 600)
    assert "cut short" in refusal(name)


def test_a_name_that_hdf5_cannot_take_is_refused():
    with scipy.io.netcdf_file("in.nc", "w") as file:
        file.createDimension("x", 1)
        file.createVariable("u", "d", ["x"])._attributes[""] = 1
    assert "cannot be copied to HDF5" in refusal("in.nc")


@pytest.mark.slow
def test_a_file_that_crashes_scipy_is_refused():
    scipy.io.savemat("in.mat", {"u": noise(2, 2)})
    damaged = bytearray(Path("in.mat").read_bytes())
    damaged[145] = 255  # Among the flags of a real array, this says that it is complex.
    Path("in.mat").write_bytes(damaged + damaged[128:])
    before = snapshot()
    result = command("in.mat")
    assert (result.returncode, snapshot()) == (2, before)
    assert result.stderr.startswith("error: ") and "damaged" in result.stderr


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("# x y u\n1 2.5 -3e0\n4 5 nan\n", "x y u"),
        ("# made today\n# x, y, u\n1 2.5 -3\n# pause\n\n  4   5 NaN", "x y u"),
        ('\ufeff"x","y","u/U"\r\n1,"2.5",-3\r\n,,\r\n4, 5, nan\r\n', "x y u_U"),
        ("Flow\n\n;y;u\n1;2.5;-3\n4;5;nan\n", "column0 y u"),
        ("x\ty\tu\n1\t2.5\t-3\n4\t5\tnan\n", "x y u"),
        ("Flow,,,\nx,y,u,\n1,2.5,-3,\n4,5,nan,\n", "x y u"),
        ("1 2.5 -3\n4 5 nan\n", None),
        ("# x, y_true, y_pred\n1 2.5 -3\n4 5 nan\n", None),
        ("# x, u\n1 2.5 -3\n4 5 nan\n", None),
        ("x,u,u\n1,2.5,-3\n4,5,nan\n", None),
        ("x,t,u\nrun,on,grid\n1,2.5,-3\n4,5,nan\n", None),
        ("Flow past cylinder\nx y u\n1 2.5 -3\n4 5 nan\n", "x y u"),
        ("x;y;u\n1;2,5;-3\n4;5,0;nan\n", "x y u"),
        ("x\ty\tu\t\n1\t2,500\t-0,3e1\t\n4\t5\tnan\t\n", "x y u"),
        ("x y u\n1,0 2,5 -3\n4 5 nan\n", "x y u"),
        ("x y u\n1.0D+00 0.25D1 −3\n4 5 NaN\n", "x y u"),
        ("x,y,u\n1,2.5,-3,\n4,5,nan,\n", "x y u"),
        ("x,u[0],u(x)\n1,2.5,-3\n4,5,nan\n", "x u[0] u(x)"),
    ],
)
def test_text(text, names):
    Path("in.dat").write_bytes(text.encode())
    table = np.array([[1, 2.5, -3], [4, 5, np.nan]])
    wanted = dict(zip(names.split(), table.T)) if names else {"columns": table}
    np.testing.assert_equal(contents("in.dat")[0], wanted)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,u\n1,2\n3,\n4,5\n", "line 3"),
        ("x,u\n1,\n3,4\n", "line 2"),
        ("x,u\n#DIV/0!,2\n3,4\n", "line 2"),
        ("1,2\n#N/A,4\n", "line 2"),
        ("NA 1\n3 4\n", "line 1"),
        ("1 2\n3 4 5\n", "line 2"),
        ("x;u\n1,500;2,250\n3;4\n", "decimals or thousands"),
        ("x;u\n1,5;2\n1.250;4\n", "line 3 has '1.250'"),
        ("x,u\n1,2 m\n3,4 m\n5,6 m\n7,8\n", "line 5 has the number 8"),
        ("x,u\n1,NA\n3,NA\n5,6\n", "line 2"),
        ('x,note\n1,"a\nb"\n2,c\n3,d\n', "line 2"),
        ("x\0u\n1 2\n", "UTF-8"),
        ("u\n1,5\n2,5\n", "line 1"),
        ("0,1\n0.5,0.25\n", "pandas"),
        ("", "no line"),
        ("x é\n1 2\n", "UTF-8"),
    ],
)
def test_doubtful_text_is_refused(text, message):
    Path("in.csv").write_text(text, "latin-1")
    assert message in refusal("in.csv")
