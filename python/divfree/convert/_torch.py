"""Reads what torch.save wrote. Only tensors and plain containers are loaded, never objects."""

import pickle
import re
from pathlib import Path
from typing import Any

import numpy as np

from divfree._errors import InputError
from divfree.convert._target import Target, needing, reading, zip_names

# Before version 1.6, a file began with a pickle of this number.
OLD_MAGIC = pickle.dumps(0x1950A86A20F9469CFC6C, protocol=2)
# In earlier versions, a crafted file could run code in spite of weights_only (CVE-2025-32434).
FIRST_SAFE_VERSION = "2.6"


def is_torch(source: Path) -> bool:
    if source.is_dir():
        return False
    with source.open("rb") as file:
        if file.read(len(OLD_MAGIC)) == OLD_MAGIC:
            raise InputError(
                f"'{source}' has the format of PyTorch before 1.6, which cannot be loaded safely. "
                "If you trust the file, load it and save it again with torch.save"
            )
    return any(name.endswith("/data.pkl") for name in zip_names(source))


def copy_value(name: str, value: Any, target: Target) -> None:
    """Copies a tensor as a dataset, and a dict or a list as a group."""
    import torch

    is_list = isinstance(value, list | tuple)
    if isinstance(value, torch.Tensor):
        if value.is_meta or value.is_nested:
            target.skip(name or "data", "it is a nested tensor, or one without values")
            return
        tensor = (value.dequantize() if value.is_quantized else value.detach()).to_dense()
        if tensor.is_floating_point() and tensor.element_size() < 4 and tensor.dtype != torch.half:
            tensor = tensor.float()  # NumPy has no bfloat16 or float8, and float32 holds them all.
        target.write(name or "data", tensor.numpy(force=True))
    elif is_list and value and all(isinstance(entry, int | float) for entry in value):
        target.write(name or "data", np.array(value))
    elif is_list or isinstance(value, dict):
        for key, entry in enumerate(value) if is_list else value.items():
            copy_value(f"{name}/{key}" if name else str(key), entry, target)
    else:
        target.write(name or "data", np.array(value))


def copy_torch(source: Path, target: Target) -> None:
    with needing("torch", "PyTorch's format"):
        import torch
    if torch.__version__ < FIRST_SAFE_VERSION:
        raise InputError(
            f"code could be hidden that PyTorch {torch.__version__} would run. Install version "
            f"{FIRST_SAFE_VERSION} or later"
        )
    with reading("PyTorch's format"):
        try:
            saved = torch.load(source, map_location="cpu", weights_only=True)
        except pickle.UnpicklingError as error:
            named = re.search(r"GLOBAL (\S+)", str(error))
            raise InputError(
                f"there is a pickled Python object{f', {named[1]}' if named else ''}, and loading "
                "one can run any code. Save only tensors, in dicts or lists, as in "
                "torch.save({'u': torch.as_tensor(u)}, FILE)"
            ) from None
    copy_value("", saved, target)
