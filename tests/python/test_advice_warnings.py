"""Python warns of a misread flow where project_divfree refuses it."""

import warnings

import divfree
import numpy as np
import pytest


def test_a_flipped_component_of_a_noisy_cloud_draws_a_warning():
    random = np.random.default_rng(0)
    x, y = 6 * random.random((2, 900))
    u = np.array([np.sin(x) * np.cos(y), -np.cos(x) * np.sin(y)])
    u += 0.05 * random.standard_normal(u.shape)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        divfree.project(u, axes="c,p", coords=[x, y])
    with pytest.warns(UserWarning, match="Axis y may run against its component"):
        divfree.project(u * [[1], [-1]], axes="c,p", coords=[x, y])
