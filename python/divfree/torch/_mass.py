"""A layer that gives a density the right total."""

from collections.abc import Sequence
from typing import Unpack

import torch
from torch import Tensor

from divfree import _core
from divfree._layout import Layout
from divfree._mass import Density, repair_settings, require_time_axis
from divfree._mass_fields import target_shape
from divfree._options import Options, choice
from divfree.torch._bridge import constant, double, placed, result_type


class EnforceMass(torch.nn.Module):
    """Gives a density a total, within bounds, as `divfree.enforce_mass` does."""

    def __init__(
        self,
        shape: Sequence[int],
        *,
        axes: str,
        min: float | None = None,
        max: float | None = None,
        method: str = "interior",
        **geometry: Unpack[Options],
    ) -> None:
        super().__init__()
        self._density = Density(tuple(shape), axes, geometry)
        self.min, self.max = min, max
        self.method = choice(method, "method", _core.MASS_METHODS)

    def _volumes(self, layout: Layout, like: Tensor) -> Tensor:
        return placed(double(self._density.volumes, like), layout.space, layout)

    def total(self, density: Tensor) -> Tensor:
        """Returns the total ∫ ρ of each sample and time, in float64."""
        layout = self._density.layout.fitted([tuple(density.shape)])
        volumes = self._volumes(layout, density)
        masses = volumes * torch.where(volumes > 0, density, 0)
        order = [layout.axes.index(a) for a in "ntc" + layout.space if a in layout.axes]
        return masses.permute(order).flatten(len(layout.frames)).sum(-1)

    def forward(self, density: Tensor, mass: Tensor | float | str = "first") -> Tensor:
        """Gradients reach both arguments. With "first", they reach the first frame's total too."""
        layout = self._density.layout.fitted([tuple(density.shape)])
        if isinstance(mass, str):
            choice(mass, "mass", ["first"])
            require_time_axis(layout)
            mass = self.total(density)[..., :1].expand(layout.frames)
        target = double(mass, density)
        target = target.reshape(target_shape(layout, tuple(target.shape)))
        target = target.expand(layout.extents("nt"))
        is_float32 = result_type(density) != torch.float64
        settings = repair_settings(self.min, self.max, self.method, is_float32)
        result, by_density, by_mu, by_both = constant(
            lambda given: self._density.repair(given[0], given[1], settings), [density, target]
        )

        # The core gives the result but no graph for PyTorch. Near this input, each value is
        # bilinear in its own density and in the method's parameter, which the total fixes. The
        # lines below build that form from changes that are all 0, and so only carry derivatives.
        counts = self._volumes(layout, density) > 0
        rho = double(density, density)
        change = torch.where(counts, rho - rho.detach(), 0)
        direct, direction = by_density * change, by_mu + by_both * change
        missing = (target - target.detach()).reshape(layout.frames) - self.total(direct)
        slope = self.total(direction)
        step = missing / torch.where(slope == 0, 1, slope)
        letters = "".join(letter for letter in "nt" if letter in layout.axes)
        result = result + direct + placed(step, letters, layout) * direction
        return torch.where(counts, result, rho).to(result_type(density))
