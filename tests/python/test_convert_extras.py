"""python -m divfree convert, on the formats whose libraries are optional."""

import os
import shutil
import sys
import tracemalloc
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest
import xarray
from divfree import InputError
from divfree.convert import _zarr, convert
from support import assert_close, fourier_projection, load, noise, project, refusal


@pytest.mark.parametrize(("name", "extra"), [("in.pt", "torch"), ("in.zarr", "zarr")])
def test_a_missing_library_is_named(name, extra, monkeypatch):
    monkeypatch.setitem(sys.modules, extra, None)
    with zipfile.ZipFile(name, "w") as archive:
        archive.writestr({"torch": "in/data.pkl", "zarr": "zarr.json"}[extra], "")
    with pytest.raises(InputError, match=rf"pip install '\.\[{extra}\]'"):
        convert(Path(name))


def test_a_folder_in_no_format_is_refused():
    os.mkdir("empty")
    with pytest.raises(InputError, match="folder in no known format"):
        convert(Path("empty"))


@pytest.mark.frameworks
@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")
@pytest.mark.parametrize(("version", "is_zipped"), [(2, False), (3, False), (3, True)])
def test_zarr_reads_back_the_same(version, is_zipped):
    u = noise(2, 3, 6, 5)
    u[1, 2, 3, 4] = np.nan
    root = xarray.Dataset(
        {"height": 10.0, "side": ("x", noise(6)), "wet": ("x", noise(6) > 0)},
        {"x": np.arange(6.0), "time": xarray.date_range("2001-02-03", periods=3), "c": ["u", "é"]},
        {"title": "wind é", "levels": [1.5, 2.5], "tags": ["a", "b"]},
    )
    axes = ("c", "time", "x", "y")
    run = xarray.Dataset({"u": (axes, u, {"units": "m/s"}), "v": (axes, u.astype("f4"))})
    run["u"].encoding.update(dtype="i2", scale_factor=1e-3, add_offset=2.0, _FillValue=-99)
    run["v"].encoding.update(_FillValue=1e20, chunks=(1, 2, 4, 3))
    xarray.DataTree.from_dict({"/": root, "run/a": run}).to_zarr("in.zarr", zarr_format=version)
    convert(Path(shutil.make_archive("in", "zip", "in.zarr") if is_zipped else "in.zarr"))
    with xarray.open_datatree("in.zarr") as old, xarray.open_datatree("in.h5") as new:
        xarray.testing.assert_identical(new, old)
        assert new["run/a/v"].isnull().sum() == 1
    assert load("run/a/u", "in.h5").dtype == np.int16


@pytest.mark.frameworks
@pytest.mark.parametrize("version", [2, 3])
def test_zarr_without_names_of_axes_feeds_the_programs(version):
    import zarr

    u = noise(2, 6, 5)
    u[:, :3] = 0  # These chunks are not stored, and 0 is no missing value.
    zarr.create_array("in.zarr", data=u, chunks=(1, 3, 5), zarr_format=version)
    assert "lacks 2 of its 4 chunks" in convert(Path("in.zarr"))[-1]
    project("--axes c,x,y --spacing 1 --bc periodic")
    assert_close(load("data"), fourier_projection(u, (1, 1)))
    group = zarr.create_group("group.zarr", zarr_format=version, attributes={"a": {"b": None}})
    group.create_array("u", data=u)
    group.create_array("nu", data=np.array(0.5))
    convert(Path("group.zarr"))
    with h5py.File("group.h5") as file:
        assert file.attrs["a"] == '{"b": null}' and "_FillValue" not in file["u"].attrs
        assert file["nu"][()] == 0.5


@pytest.mark.frameworks
@pytest.mark.parametrize("chunks", [(1, 128, 128), (250, 16, 16)])
def test_zarr_is_streamed(chunks, monkeypatch):
    import zarr

    monkeypatch.setattr(_zarr, "BLOCK_BYTES", 1 << 20)
    u = noise(250, 128, 120)
    zarr.create_array("in.zarr", data=u, chunks=chunks)
    tracemalloc.start()
    convert(Path("in.zarr"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < u.nbytes / 3
    assert_close(load("data", "in.h5"), u, 0)


@pytest.mark.frameworks
@pytest.mark.parametrize("part", ["u/c/0", "u/zarr.json", "zarr.json"])
def test_a_damaged_store_is_refused(part):
    xarray.Dataset({"u": ("x", noise(99))}).to_zarr("in.zarr", consolidated=False)
    os.truncate(f"in.zarr/{part}", 30)
    with pytest.raises(InputError, match="cut short"):
        convert(Path("in.zarr"))
    assert os.listdir() == ["in.zarr"]


@pytest.mark.frameworks
def test_torch(monkeypatch):
    import torch

    u = torch.tensor(noise(2, 3, 4), requires_grad=True).permute(2, 0, 1)
    saved = {
        "u": u,
        "runs": [{"low": u.bfloat16(), 7: u.half()}, (u > 0,)],
        "times": [0.5, 1],
        "nu": 0.1,
        "nothing": None,
    }
    # A file differs from one that was saved on a GPU only in this tag.
    monkeypatch.setattr(torch.serialization, "location_tag", lambda storage: "cuda:7")
    torch.save(saved, "in.pth")
    with pytest.raises(RuntimeError, match="CUDA"):
        torch.load("in.pth")
    assert "python -m divfree convert in.pth" in refusal("in.pth -o out.h5")
    assert "Skipped nothing" in convert(Path("in.pth"))[-1]
    for name, values in {
        "u": u.detach().numpy(),
        "runs/0/low": u.bfloat16().float().detach().numpy(),
        "runs/0/7": u.half().detach().numpy(),
        "runs/1/0": (u > 0).byte().numpy(),
        "times": np.array([0.5, 1]),
        "nu": np.float64(0.1),
    }.items():
        np.testing.assert_array_equal(load(name, "in.h5"), values, strict=True)


class Witness:
    def __reduce__(self):
        return os.mkdir, ("unpickled",)


@pytest.mark.frameworks
def test_torch_loads_no_objects_and_no_damaged_file():
    import torch

    for name, saved in {"object.pt": Witness(), "numpy.pt": noise(3)}.items():
        torch.save({"u": saved}, name)
        with pytest.raises(InputError, match="Save only tensors"):
            convert(Path(name))
    assert not Path("unpickled").exists()
    torch.save(torch.zeros(3), "old.pt", _use_new_zipfile_serialization=False)
    with pytest.raises(InputError, match="before 1.6"):
        convert(Path("old.pt"))
    torch.save(torch.zeros(999), "short.pt")
    os.truncate("short.pt", 600)
    with pytest.raises(InputError, match="cut short"):
        convert(Path("short.pt"))
