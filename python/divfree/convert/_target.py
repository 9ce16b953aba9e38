"""The HDF5 file being written, with an account of what went into it."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from divfree._arrays import Array
from divfree._errors import InputError


@dataclass
class Target:
    file: h5py.File
    written: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def skip(self, name: str, reason: str) -> None:
        self.skipped.append(f"{name}: {reason}")

    def create(
        self, name: str, shape: tuple[int, ...], dtype: np.dtype[Any], **settings: Any
    ) -> Any:
        """Returns a dataset to fill, or skips it if its type is neither numbers nor text."""
        kind = dtype.kind
        if kind not in "biufcSUT":
            self.skip(name, f"its type is {dtype}, neither numbers nor text")
            return None
        if kind in "UT":
            stored = h5py.string_dtype()
        else:
            stored = np.uint8 if kind == "b" else dtype.newbyteorder("=")
        try:
            dataset = self.file.create_dataset(name, shape, stored, track_order=True, **settings)
        except (ValueError, TypeError) as error:
            raise InputError(f"the array {name!r} cannot be stored: {error}. Rename it") from None
        self.written.append(f"{name}  {shape}  {'text' if kind in 'SUT' else dataset.dtype}")
        return dataset

    def write(self, name: str, array: Array, **settings: Any) -> Any:
        """Writes an array, and returns its dataset, or None if it was skipped."""
        dataset = self.create(name, array.shape, array.dtype, **settings)
        if dataset is not None:
            dataset[...] = array.astype(dataset.dtype, copy=False)
        return dataset


@contextmanager
def reading(kind: str) -> Iterator[None]:
    """Turns any exception into an InputError, since a damaged file can make a reader raise any."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"reading {kind} failed: {error}. If the file is cut short or damaged, copy or save it "
            "again"
        ) from None


@contextmanager
def needing(extra: str, kind: str) -> Iterator[None]:
    """Says which of the package's extras to install if an import inside it fails."""
    try:
        yield
    except ImportError as error:
        raise InputError(
            f"reading {kind} needs a library that is missing ({error}). Install it with "
            f"pip install '.[{extra}]' in divfree's folder"
        ) from None


def zip_names(source: Path) -> list[str]:
    """The names in a zip archive, of which a file of another kind has none."""
    if not zipfile.is_zipfile(source):
        return []
    with reading("a zip archive"), zipfile.ZipFile(source) as archive:
        return archive.namelist()
