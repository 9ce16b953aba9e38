"""PyTorch layers without parameters, whose derivatives are exact."""

from torch import Tensor

from divfree._layers import public
from divfree.torch._framework import Module
from divfree.torch._polar import Polar
from divfree.torch._release_0_1 import provide_old_names

__all__ = ["Curl", "EnforceMass", "EnforceValues", "Polar", "Project", "Residual"]


class Project(public.Project[Tensor], Module):
    __doc__ = public.Project.__doc__


class Curl(public.Curl[Tensor], Module):
    __doc__ = public.Curl.__doc__


class EnforceMass(public.EnforceMass[Tensor], Module):
    __doc__ = public.EnforceMass.__doc__


class EnforceValues(public.EnforceValues[Tensor], Module):
    __doc__ = public.EnforceValues.__doc__


class Residual(public.Residual[Tensor], Module):
    __doc__ = public.Residual.__doc__


provide_old_names()
