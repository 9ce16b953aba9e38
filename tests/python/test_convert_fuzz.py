"""Spoilt files are either converted, or refused with a message for the user.

DIVFREE_FUZZ=FIRST:END chooses the cases, as it does for the programs.
"""

import contextlib
import errno
import os
import resource
import shutil
from pathlib import Path
from random import Random

import numpy as np
import pytest
import scipy.io
import xarray
from divfree import InputError
from divfree.convert import convert
from foam_case import write_case
from mesh_support import square
from mutations import mutate_bytes
from support import noise

CASES = range(*map(int, os.environ.get("DIVFREE_FUZZ", "0:60").split(":")))
ROWS = "0 0 1.5 2\n1 0 2 -1e-3\n0 1 nan 4\n1 1 5 6\n"
TEXTS = [
    "x [mm];y [mm];u;v\n" + ROWS.replace(" ", ";").replace(".", ","),
    "% Length unit: mm\n% x y u (m/s) v (m/s)\n" + ROWS,
    "time,x,u,part,isValid\n"
    + "".join(f"2020-03-0{t}T00:00+01:00,{x},1,a,True\n" for t in (1, 2) for x in (0, 1)),
    "# x y u v flags mask\n" + ROWS.replace("\n", " 0 0\n"),
    '#DaVis 8.1 2D-vector 32 2 2 "position" "mm" "position" "mm" "velocity" "m/s"\n' + ROWS,
    "# Time = 1.5e+00\n# [1]=i-zone [2]=x1 [3]=x2 [4]=V1\n" + ROWS,
    'VARIABLES = "x mm", "y", "u", "CHC"\n'
    + "".join(f"ZONE I=2, J=2, F=POINT, SOLUTIONTIME={t}\n{ROWS}" for t in (0, 1)),
    "VARIABLES = X Y U V\nZONE N=4 E=2 ZONETYPE=FETRIANGLE DATAPACKING=BLOCK\n"
    + f"{ROWS}1 2 3\n2 4 3\n",
]
DATA = xarray.Dataset({"u": (("x", "y"), noise(3, 2), {"units": "m/s"})}, {"x": [0.0, 1, 2]})


def texts():
    for number, text in enumerate(TEXTS):
        Path(f"{number}.dat").write_text(text)


def arrays():
    np.save("a.npy", noise(2, 2))
    np.savez("b.npz", u=noise(2), name=np.array(["a", "é"]))
    scipy.io.savemat("c.mat", {"u": noise(2, 2), "s": {"n": 3, "text": "a"}})
    DATA.to_netcdf("d.nc", engine="scipy", unlimited_dims=["x"])


def stores():
    import torch

    for version in (2, 3):
        DATA.to_zarr(f"{version}.zarr", zarr_format=version, consolidated=False)
    torch.save({"u": torch.ones(2, 2), "steps": [1, 2.5], "more": [{"name": "a"}]}, "a.pt")


def meshes():
    import pyvista

    image = pyvista.ImageData(dimensions=(3, 2, 2))
    image["U"], image["p"] = noise(12, 3), noise(2)
    image.save("a.vti", binary=False)
    image.cast_to_rectilinear_grid().save("b.vtk", binary=False)
    image.cast_to_unstructured_grid().save("c.vtu", binary=False)
    flat, _, quads = square(2)
    points = np.r_[np.c_[flat, 0 * flat[:, 0]], np.c_[flat, 1 + 0 * flat[:, 0]]]
    write_case("d", points, quads, lambda corners: "all", {"all": "wall"}, {1: noise(4, 3)})


def spoil(random, source):
    files = sorted(path for path in [source, *source.rglob("*")] if path.is_file())
    file = random.choice(files)
    data = file.read_bytes()
    is_cut = random.random() < 0.1
    file.write_bytes(data[: random.randrange(len(data))] if is_cut else mutate_bytes(random, data))


@pytest.fixture(autouse=True)
def limits():
    """A spoilt size can make a reader ask for all the memory, or a copy for all the disk."""
    in_use = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
    caps = {resource.RLIMIT_DATA: in_use + (3 << 30), resource.RLIMIT_FSIZE: 1 << 28}
    before = {kind: resource.getrlimit(kind) for kind in caps}
    for kind, cap in caps.items():
        resource.setrlimit(kind, (cap, before[kind][1]))
    yield
    for kind, limit in before.items():
        resource.setrlimit(kind, limit)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "write",
    [
        texts,
        pytest.param(arrays, marks=pytest.mark.slow),
        *(pytest.param(write, marks=pytest.mark.frameworks) for write in (stores, meshes)),
    ],
)
def test_spoilt(write):
    Path("sound").mkdir()
    with contextlib.chdir("sound"):
        write()
    sources = sorted(Path("sound").iterdir())
    for source in sources:
        convert(source, Path("out.h5"), overwrite=True)
    refused = 0
    for number in CASES:
        sound = sources[number % len(sources)]
        source = Path(f"{number}_{sound.name}")
        (shutil.copytree if sound.is_dir() else shutil.copy)(sound, source)
        spoil(Random(number), source)
        try:
            convert(source, Path("out.h5"), overwrite=True, is_isolated=write in (arrays, meshes))
        except InputError as error:
            # The readers of text are this package's own, so they must name the cause.
            assert write is not texts or error.__cause__ is None, source
            refused += 1
        except OSError as error:
            assert error.errno == errno.EFBIG, source
    assert len(CASES) < 60 or 0.05 < refused / len(CASES) < 0.95
