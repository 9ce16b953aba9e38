"""The core's messages reach Python with keywords, and with no advice that only a program takes."""

import divfree
import numpy as np
import pytest


def test_a_remedy_is_spelt_as_a_keyword():
    flow = np.indices((8, 8)).astype(float)
    with pytest.raises(divfree.InputError, match="or pass balance=True to change"):
        divfree.project(flow, axes="c,x,y", spacing=1, location="nodes", bc="fixed")
    with pytest.raises(divfree.InputError, match='Use location="centres" if'):
        divfree.project(flow, axes="c,x,y", spacing=1, location="nodes", scheme="box")


def test_advice_to_choose_frames_is_left_out():
    time = np.r_[np.linspace(0, 1, 30), np.linspace(40, 41, 30)]
    with pytest.raises(divfree.InputError, match="take each side alone with its own `phi0`"):
        divfree.reparam_polar(radius=1 + np.sin(time) / 2, time=time, angular_momentum=1)
