"""Reads MATLAB's formats up to version 7. Arrays keep the shapes that MATLAB shows."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io

from divfree.convert._target import Target, reading


def copy_value(name: str, value: Any, target: Target) -> None:
    """Copies an array as a dataset, and a struct as a group with a dataset for each member."""
    if type(value) is not np.ndarray:
        target.skip(name, "it is a sparse matrix or an object. Save a full array")
    elif value.dtype.names and value.size == 1:
        for member in value.dtype.names:
            copy_value(f"{name}/{member}", value.flat[0][member], target)
    elif value.dtype.hasobject:
        target.skip(name, "it is a cell or struct array. Save its entries as one array, with cat")
    else:
        target.write(name, value)


def copy_matlab(source: Path, target: Target) -> None:
    with reading("MATLAB's format"), warnings.catch_warnings():
        # SciPy only warns when it cannot read a variable, which would then be lost in silence.
        warnings.filterwarnings("error", "Unreadable variable|Duplicate variable")
        variables = scipy.io.loadmat(source, appendmat=False)
        classes = {name: kind for name, _, kind in scipy.io.whosmat(source, appendmat=False)}
    for name, value in variables.items():
        if name.startswith("__"):
            continue
        # MATLAB stores floats that are whole numbers as integers. SciPy's option mat_dtype would
        # restore their type too, but it drops imaginary parts.
        if classes.get(name) in ("double", "single") and value.dtype.kind in "iu":
            value = value.astype(classes[name])
        copy_value(name, value, target)
