"""The report of reparam_polar in Python, against the program and a closed form."""

import dataclasses

import divfree
import numpy as np
import pytest
from kepler import TILT, evenly, kepler, without
from support import assert_close, noise, project, save


@pytest.mark.parametrize("keep", ["nearest", "radius", None])
def test_the_figures_and_notes_are_the_programs(keep):
    times = without(evenly(6, 30), (2.3, 1.2)) if keep else evenly(2, 30)
    r = np.array([kepler(times, e)[0] for e in (0.2, 0.9)]) @ TILT
    r += 1e-3 * noise(*r.shape)
    save(x=r, r=np.linalg.norm(r, axis=-1), t=times)
    options = (
        f"--position x --axes n,t,c --keep {keep}" if keep else "--radius r --angular-momentum 0.9"
    )
    expected = project(f"{options} --time t --mu 1 --particle-mass 2", program="reparam_polar")
    given = dict(radius=np.linalg.norm(r, axis=-1), angular_momentum=0.9)
    given = dict(position=r, keep=keep) if keep else given
    _, report = divfree.reparam_polar(
        **given, time=times, mu=1, particle_mass=2, return_report=True
    )

    columns = {}
    for key, values in expected["samples"].items():
        parts = values if isinstance(values, dict) else {"": values}
        columns |= {f"{key}_{part}".rstrip("_"): column for part, column in parts.items()}
    figures = dataclasses.asdict(report)
    assert list(figures.pop("notes")) == expected["notes"] != []
    figures = {key: values for key, values in figures.items() if values is not None}
    assert set(figures) == set(columns) - {"sample"}
    for key, values in figures.items():
        assert_close(values, columns[key])


def test_the_drift_of_an_uneven_circle():
    """With the angle t + ε sin t on the unit circle, r × v is 1 + ε cos t."""
    time, epsilon = np.linspace(0, 2 * np.pi, 201), np.array([[0.01, 0.02, 0.03]])
    angle = time + epsilon[..., None] * np.sin(time)
    position = np.stack([np.cos(angle), np.sin(angle)], -1)
    _, report = divfree.reparam_polar(
        position=position, time=time, angular_momentum=1, keep="radius", return_report=True
    )
    assert_close(report.drift_before, epsilon, 1e-8)
    assert_close(report.change, 2 * np.sin(epsilon / 2))
    assert_close(report.normal, [[[0, 0, 1]] * 3])
    assert report.energy_drift_after is None and report.notes == ()
    with pytest.raises(divfree.InputError, match="mu.* is -1"):
        divfree.reparam_polar(position=position, time=time, mu=-1, return_report=True)
