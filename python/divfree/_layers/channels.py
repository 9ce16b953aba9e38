"""Between a model's own normalised channels and the physical field that a layer works on."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from divfree._errors import InputError
from divfree._layers.framework import Framework
from divfree._layout import Layout
from divfree._native.backend import Tensor
from divfree._options import numbers


def chosen_channels(layout: Layout, channels: Any) -> list[int]:
    if channels is None:
        return list(range(layout.count))
    if "c" not in layout.axes:
        raise InputError("`channels` selects along the axis c, and there is none. Check `axes`")
    chosen = numbers(channels, "channels")
    known = range(-layout.count, layout.count)
    if not all(k in known for k in chosen) or len({k % layout.count for k in chosen}) < len(chosen):
        raise InputError(
            f"channels={channels} does not fit a field of {layout.count} channels. Give distinct "
            "indices, counted from 0"
        )
    return [int(k) % layout.count for k in chosen]


class Channels:
    """Selects the `chosen` channels, and undoes their normalisation.

    `stored` is the layout of the model's field, and `layout` that of the selection. The members of
    a tuple count as channels.
    """

    def __init__(
        self, stored: Layout, channels: Any = None, scale: Any = None, offset: Any = None
    ) -> None:
        self.stored = self.layout = stored
        self.chosen = chosen_channels(stored, channels)
        self.others = [k for k in range(stored.count) if k not in self.chosen]
        self._scales = self._for_chosen(1 if scale is None else scale, "scale")
        self._offsets = self._for_chosen(0 if offset is None else offset, "offset")
        if 0 in self._scales:
            raise InputError(
                "`scale` has a 0, which cannot be undone. Give the factors from stored to physical "
                "values"
            )
        self._is_plain = (
            self.chosen == list(range(stored.count))
            and set(self._scales) == {1}
            and set(self._offsets) == {0}
        )
        if "c" in stored.axes:
            shape = list(stored.shapes[0])
            shape[stored.axes.index("c")] = len(self.chosen)
            self.layout = replace(stored, shapes=(tuple(shape),))

    def _for_chosen(self, value: Any, name: str) -> list[float]:
        # A normaliser keeps its statistics in a shape that broadcasts, such as (1, 3, 1, 1).
        entries = numbers(value if isinstance(value, str) else np.squeeze(value), name)
        if len(entries) == self.stored.count:
            return [entries[k] for k in self.chosen]
        if len(entries) not in (1, len(self.chosen)):
            raise InputError(
                f"`{name}` has {len(entries)} entries. Give one, or {self.stored.count}: one for "
                "each stored channel"
            )
        return entries * (len(self.chosen) // len(entries))

    def split(self, field: Sequence[Tensor]) -> list[Tensor]:
        """An array for each channel, which keeps any axis c."""
        if "c" not in self.stored.axes:
            return list(field)
        place = self.stored.axes.index("c")
        before = (slice(None),) * place
        return [field[0][*before, k : k + 1] for k in range(field[0].shape[place])]

    def joined(self, framework: Framework, parts: list[Tensor]) -> list[Tensor]:
        if "c" not in self.stored.axes:
            return parts
        return [framework.np.concatenate(parts, axis=self.stored.axes.index("c"))]

    def physical(self, framework: Framework, field: Sequence[Tensor]) -> list[Tensor]:
        if self._is_plain:
            return list(field)
        parts = self.split(field)
        rows = zip(self.chosen, self._scales, self._offsets, strict=True)
        return self.joined(framework, [parts[k] * scale + offset for k, scale, offset in rows])

    def restored(
        self, framework: Framework, result: Sequence[Tensor], field: Sequence[Tensor]
    ) -> list[Tensor]:
        """The model's `field`, with the physical `result` normalised in its chosen channels."""
        if self._is_plain:
            return list(result)
        parts = self.split(field)
        rows = zip(self.chosen, self.split(result), self._scales, self._offsets, strict=True)
        for k, values, scale, offset in rows:
            parts[k] = (values - offset) / scale
        return self.joined(framework, parts)
