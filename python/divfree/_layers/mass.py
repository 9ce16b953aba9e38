"""The layer EnforceMass."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from divfree import _core
from divfree._arrays import Array, Shape
from divfree._geometry import Geometry
from divfree._layers.channels import Channels
from divfree._layers.core_map import Arrays, CoreMap, frames_first
from divfree._layers.framework import Framework
from divfree._layers.options import MassOptions
from divfree._layers.set_up import SetUp
from divfree._layers.solids import BySolid, awaits_solid, plain_keywords, solids_of_call
from divfree._layout import Layout
from divfree._native import NativeMass
from divfree._native.backend import Tensor
from divfree._options import refuse_scheme


class CoreVolumes(CoreMap):
    """The volumes that are left beside each frame's solid."""

    is_wide = True

    def __init__(
        self, axes: str, shapes: Sequence[Shape], keywords: dict[str, Any], *solid: Any
    ) -> None:
        layout = Layout.parse(axes, list(map(tuple, shapes)))
        self._volumes = BySolid(
            lambda own: Geometry(layout, _core.FieldKind.scalar, own).volumes(), keywords, *solid
        )
        self.outputs = [self._volumes.plain.shape]

    def value(self, u: Arrays, fixed: Arrays) -> list[Array]:
        volumes = np.empty(fixed[0].shape)
        for frame in np.ndindex(volumes.shape[:2]):
            volumes[frame] = self._volumes(fixed[0][frame])
        return [volumes]


class MassSetUp(SetUp):
    options = MassOptions

    def __init__(self, channels: Channels, keywords: dict[str, Any]) -> None:
        super().__init__(channels, keywords)
        refuse_scheme(keywords, "a total takes no differences")
        self._goal = {
            name: keywords.pop(name) for name in ("min", "max", "method") if name in keywords
        }
        self._repairs: dict[tuple[Any, ...], NativeMass] = {}
        if not awaits_solid(keywords):
            self._repair_for(())

    @staticmethod
    def reading(
        layout: Layout, keywords: Mapping[str, Any]
    ) -> tuple[_core.FieldKind, Mapping[str, Any]]:
        return _core.FieldKind.scalar, keywords

    def _repair_for(self, variant: tuple[Any, ...]) -> NativeMass:
        if variant not in self._repairs:
            (shape,), keywords = self.layout.shapes, plain_keywords(self.keywords, *variant)
            self._repairs[variant] = NativeMass(shape, self.layout.axes, keywords, **self._goal)
        return self._repairs[variant]

    def _prepared(
        self, framework: Framework, field: list[Tensor], *solid: Any
    ) -> tuple[NativeMass, Tensor, Tensor | None]:
        """The repair, the physical density, and the volumes if the call has solids."""
        solids = solids_of_call(framework, field[0], self.layout, self.keywords, *solid)
        repair, (density,) = (
            self._repair_for(solids.variant),
            self.channels.physical(framework, field),
        )
        if not solids.fixed:
            return repair, density, None
        (volumes,) = framework.core(self.core_map(CoreVolumes, *solids.variant), [], solids.fixed)
        letters = frames_first(self.layout.space)
        return repair, density, framework.arranged(volumes, letters, self.layout.axes)

    def total(self, framework: Framework, field: list[Tensor], *solid: Any) -> Tensor:
        repair, density, volumes = self._prepared(framework, field, *solid)
        return repair.total(framework, density, volumes)

    def repair(self, framework: Framework, field: list[Tensor], mass: Any, *solid: Any) -> Tensor:
        repair, density, volumes = self._prepared(framework, field, *solid)
        result = repair(framework, density, mass, volumes)
        return self.channels.restored(framework, [result], field)[0]
