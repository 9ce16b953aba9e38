"""A file in ROMS's layout is refused once, by a message whose remedy works."""

import netCDF4
import numpy as np
from support import REAL, assert_close, project, refusal


def test_from_file_to_result_in_two_commands():
    source = REAL / "roms_inner_faces.nc"
    message = refusal(f"{source} -o out.nc")
    assert "s_rho follow the terrain" in message and "curvilinear" in message
    report = project(message.split("Pass ")[1].split(" to ")[0], 3, source, "out.nc")
    assert report["frames"]["time"][-1] > 0
    with netCDF4.Dataset(source) as before, netCDF4.Dataset("out.nc") as after:
        dx, dy = (np.mean(1 / before[name][:]) for name in ("pm", "pn"))

        def divergence(file):
            u, v = file["u"][..., 1:-1, :], file["v"][..., 1:-1]
            return np.abs(np.diff(u) / dx + np.diff(v, axis=-2) / dy).max()

        assert divergence(after) < 1e-4 * divergence(before)
        assert after["u"].dimensions == before["u"].dimensions
        assert_close(after["temp"][:], before["temp"][:], 0)
        assert_close(after["u"][..., [0, -1], :], before["u"][..., [0, -1], :], 0)
