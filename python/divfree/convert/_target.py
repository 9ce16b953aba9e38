"""The HDF5 file being written, with an account of what went into it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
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

    def skip(self, name: str, reason: str) -> None:
        self.skipped.append(f"{name}: {reason}")

    def write(self, name: str, array: Array, **settings: Any) -> Any:
        """Writes an array and returns its dataset. One of neither numbers nor text is skipped."""
        kind = array.dtype.kind
        if kind not in "biufcSU":
            self.skip(name, f"its type is {array.dtype}, neither numbers nor text")
            return None
        stored = {"b": np.uint8, "U": h5py.string_dtype()}.get(kind, array.dtype.newbyteorder("="))
        try:
            dataset = self.file.create_dataset(
                name, data=array.astype(stored, copy=False), track_order=True, **settings
            )
        except (ValueError, TypeError) as error:
            raise InputError(f"the array {name!r} cannot be stored: {error}. Rename it") from None
        self.written.append(f"{name}  {array.shape}  {'text' if kind in 'SU' else dataset.dtype}")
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
