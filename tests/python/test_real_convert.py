"""Published predictions, converted from their archives."""

from pathlib import Path

import numpy as np
import pytest
from divfree.convert import convert
from support import REAL, load


@pytest.mark.parametrize("name", ["nn_aneurysm_pred.npz", "nn_aneurysm_cfd_truth.npz"])
def test_every_array_arrives(name):
    convert(REAL / name, Path("out.h5"))
    with np.load(REAL / name) as archive:
        assert len(archive.files) > 2
        for key, array in archive.items():
            np.testing.assert_array_equal(load(key), array, strict=True)
