"""The layer Curl."""

from collections.abc import Mapping, Sequence
from typing import Any

from divfree import _core
from divfree._arrays import Array, Shape, packed
from divfree._errors import InputError
from divfree._layers.channels import Channels
from divfree._layers.core_map import Arrays, CoreMap, frames_first, in_frames
from divfree._layers.framework import Framework
from divfree._layers.options import CurlOptions
from divfree._layers.set_up import SetUp
from divfree._layout import Layout
from divfree._native import native_curl
from divfree._native.backend import Tensor
from divfree._potentials import CurlMap, settings_of


class CoreCurl(CoreMap):
    """On a box, `native` does the same work by the framework's own operations."""

    def __init__(self, axes: str, shapes: Sequence[Shape], keywords: dict[str, Any]) -> None:
        layout = in_frames(axes, shapes)
        self._curl = CurlMap(layout.shapes, layout.axes, keywords)
        self.flow = self._curl.flow
        self.inputs = [shape[2:] for shape in layout.shapes]
        self.outputs = [shape[2:] for shape in self.flow.shapes]
        self.native = native_curl(self._curl)

    def value(self, u: Arrays, fixed: Arrays) -> list[Array]:
        return self._curl.apply(u)

    def transposed(self, gradient: Arrays, fixed: Arrays, count: int) -> list[Array]:
        return self._curl.transposed(gradient)


class CurlSetUp(SetUp):
    options = CurlOptions

    def __init__(self, channels: Channels, keywords: dict[str, Any]) -> None:
        super().__init__(channels, keywords)
        flow = self.core_map(CoreCurl).flow
        axes = self.layout.axes
        # The components lie along c, which comes last if it is new, or else they are a tuple.
        is_tuple = "c" not in flow.axes
        self._flow_axes = axes.replace("c", "") if is_tuple else axes + "c" * ("c" not in axes)
        is_moved = flow.component_shapes()[0] != self.layout.component_shapes()[0]
        if channels.others and (is_tuple or is_moved):
            raise InputError(
                "this curl sits on other points than its potential, so the other channels cannot "
                "follow it. Drop `channels`, and select the potential yourself"
            )

    @staticmethod
    def reading(
        layout: Layout, keywords: Mapping[str, Any]
    ) -> tuple[_core.FieldKind, Mapping[str, Any]]:
        kind = _core.FieldKind.potential if layout.count > 1 else _core.FieldKind.scalar
        return kind, {**keywords, **settings_of(keywords).keywords(_core.PotentialKind.curl)}

    def curl(self, framework: Framework, field: list[Tensor]) -> Any:
        potential = self.channels.physical(framework, field)
        axes, flow_axes = self.layout.axes, self._flow_axes
        given = [framework.arranged(array, axes, frames_first(axes)) for array in potential]
        core_map = self.core_map(CoreCurl)
        if core_map.native is None:
            results = framework.core(core_map, given)
        else:
            results = core_map.native(framework, given)
        flow = [framework.arranged(u, frames_first(flow_axes), flow_axes) for u in results]
        if not self.channels.others:
            return packed(flow)
        parts = self.channels.split(field)
        return self.channels.joined(framework, flow + [parts[k] for k in self.channels.others])[0]
