"""A third component of a 2-D vector is left out if it is zero to rounding, and only then."""

import numpy as np
import pytest
from support import load, mesh, noise, save


@pytest.mark.parametrize("cloud", [False, True])
@pytest.mark.parametrize(
    "command",
    [
        "project_divfree in.h5 --field flow -o out.h5 --overwrite",
        "project_divfree in.h5 --field plane --reference flow",
        "check_mass in.h5 --density rho --velocity flow",
    ],
)
def test_fields_and_companions(batch, command, cloud):
    x, y = (line.ravel() for line in mesh(np.linspace(0, 1, 9), np.linspace(0, 1, 8)))
    order = np.random.default_rng(0).permutation(72) if cloud else np.arange(72)
    x, y = x[order], y[order]
    for speed, third, code in (1, 1e-17, 0), (1e9, 1e-6, 0), (1, 1e-9, 2), (1e-17, 1e-17, 2):
        flow = np.c_[speed * x, -speed * y, third * noise(72)]
        save(points=np.c_[x, y], flow=flow, plane=flow[:, :2], rho=1 + 0 * x)
        found, text = batch.run(command.split())
        assert (found == 2) == (code == 2) and found != 1, text
        assert ("third is not zero" in text) == (code == 2)
        if code == 0 and "-o" in command:
            assert (load("flow")[:, 2] == flow[:, 2]).all()
