"""Copies the arrays of other file formats to HDF5, which is what the programs read.

Each format's own library does the reading, so this works without the compiled extension. A library
that is an optional extra is imported only when its format is met.
"""

import functools
import re
import tempfile
from collections.abc import Callable
from pathlib import Path

import h5py

from divfree._errors import InputError
from divfree.convert._isolation import in_own_process
from divfree.convert._matlab import copy_matlab
from divfree.convert._mesh import MESH_EXTENSIONS, copy_mesh, is_mesh
from divfree.convert._netcdf import copy_netcdf
from divfree.convert._numpy import copy_npy, copy_npz
from divfree.convert._target import Target
from divfree.convert._text import copy_text
from divfree.convert._torch import copy_torch, is_torch
from divfree.convert._zarr import copy_zarr, is_zarr

__all__ = ["convert"]


def first_bytes(source: Path) -> bytes:
    if source.is_dir():
        return b""
    try:
        with source.open("rb") as file:
            return file.read(16)
    except OSError as error:
        raise InputError(f"cannot open '{source}': {error.strerror}. Check the path") from None


def starts_with(*magic: bytes) -> Callable[[Path], bool]:
    return lambda source: first_bytes(source).startswith(magic)


# How each format is recognised, and the function that copies it. The first that fits is taken.
FORMATS: list[tuple[Callable[[Path], bool], Callable[[Path, Target], None]]] = [
    (is_zarr, copy_zarr),
    (is_mesh, copy_mesh),
    (is_torch, copy_torch),
    (starts_with(b"PK"), copy_npz),
    (starts_with(b"\x93NUMPY"), copy_npy),
    (starts_with(b"MATLAB 5.0"), copy_matlab),
    (starts_with(b"CDF\x01", b"CDF\x02"), copy_netcdf),
    (lambda source: not source.is_dir(), copy_text),
]


def reader_of(source: Path) -> Callable[[Path, Target], None]:
    """Chooses the function that copies a file or a folder."""
    if re.match(r"\w{2,}:/", str(source)) and not source.exists():
        raise InputError(f"'{source}' is an address, and only local files are read. Download it")
    if first_bytes(source).startswith(b"CDF\x05"):
        raise InputError(
            f"'{source}' is netCDF's 64-bit data format, which SciPy does not read. Convert it "
            "with nccopy -k nc4"
        )
    if first_bytes(source).startswith(b"$MeshFormat"):
        raise InputError(f"'{source}' is a mesh from Gmsh. Give it to the programs as --mesh")
    if h5py.is_hdf5(source):
        raise InputError(f"'{source}' is HDF5 already. Give it to the programs as it is")
    for recognises, copy in FORMATS:
        if recognises(source):
            return copy
    raise InputError(f"'{source}' is a folder in no known format. Name a file in it")


def require_true_extension(output: Path, is_vtkhdf: bool) -> None:
    """ParaView and the programs tell VTK's formats by their extensions."""
    extension = output.suffix.lower()
    if extension in {*MESH_EXTENSIONS, ".xdmf", ".xmf", ".foam"} or (
        extension == ".vtkhdf" and not is_vtkhdf
    ):
        raise InputError(
            f"the output is {'VTKHDF' if is_vtkhdf else 'HDF5'}, and '{output}' has another "
            f"format's extension. End it in .h5{' or .vtkhdf' if is_vtkhdf else ''}"
        )


def write_copy(source: Path, copy: Callable[[Path, Target], None], output: Path) -> list[str]:
    """Returns lines that say what was written and skipped."""
    with h5py.File(output, "w", track_order=True) as file:
        target = Target(file)
        try:
            copy(source, target)
        except InputError as error:
            raise InputError(f"in '{source}', {error}") from None
        except OSError:
            raise
        except Exception as error:  # A damaged file can have any name, type or size in it.
            raise InputError(
                f"'{source}' holds something that cannot be copied to HDF5: {error}. If the file "
                "is damaged, copy or save it again"
            ) from error
    if not target.written:
        raise InputError(
            f"'{source}' holds no array that HDF5 can take. Save plain arrays of numbers"
            + "".join(f"\n  skipped {line}" for line in target.skipped)
        )
    return [
        *(f"  {line}" for line in target.written),
        *(f"Skipped {line}" for line in target.skipped),
        *(f"Note: {line}" for line in target.notes),
    ]


def convert(
    source: Path, output: Path | None = None, overwrite: bool = False, *, is_isolated: bool = False
) -> list[str]:
    """Copies a file's arrays to HDF5, and returns lines that say what was written and skipped.

    The output appears whole or not at all. By default it has the input's name, with .h5.
    `is_isolated` does the work in a forked process, so that a library's crash is an InputError.
    """
    copy = reader_of(source)
    output = output or (source if source.name else source.resolve()).with_suffix(".h5")
    require_true_extension(output, is_vtkhdf=copy is copy_mesh)
    if output.is_dir() or not output.parent.is_dir():
        raise InputError(f"'{output}' is no file in a folder that exists. Name one with -o")
    if output.exists() and output.samefile(source):
        raise InputError(f"the output '{output}' is the input. Name another with -o")
    if output.exists() and not overwrite:
        raise InputError(f"'{output}' exists. Pass --overwrite, or name another with -o")
    with tempfile.TemporaryDirectory(prefix=".convert", dir=output.parent) as folder:
        partial = Path(folder, "partial.h5")
        work = functools.partial(write_copy, source, copy, partial)
        lines = in_own_process(work, source) if is_isolated else work()
        partial.replace(output)
    return [f"Wrote {output}", *lines]
