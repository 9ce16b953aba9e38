"""Reads NumPy's .npy and .npz files. Nothing is unpickled, since that can run any code."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from divfree._errors import InputError
from divfree.convert._target import Target, reading


@contextmanager
def refusing_pickles(name: str) -> Iterator[None]:
    """Explains NumPy's refusal to load the array `name` if it is a pickled object."""
    with reading("NumPy's format"):
        try:
            yield
        except ValueError as error:
            if "Object arrays" not in str(error):
                raise
            raise InputError(
                f"{name} is a pickled Python object, and loading one can run any code. Save plain "
                "arrays instead, as in numpy.savez(FILE, **arrays). If you trust the file, "
                "numpy.load(FILE, allow_pickle=True) reads it, and .item() gives a saved dict"
            ) from None


def copy_npy(source: Path, target: Target) -> None:
    with refusing_pickles("the array"):
        array = np.load(source, allow_pickle=False)
    target.write("data", array)


def copy_npz(source: Path, target: Target) -> None:
    with reading("NumPy's format"):
        archive = np.load(source, allow_pickle=False)
    with archive:
        for name in archive.files:
            with refusing_pickles(repr(name)):
                member = archive[name]
            if isinstance(member, np.ndarray):
                target.write(name, member)
            else:
                target.skip(name, "it is not a NumPy array")
