"""What a layer prepares for fields of one resolution."""

from collections.abc import Mapping
from typing import Any, ClassVar

from divfree import _core
from divfree._layers.channels import Channels
from divfree._layers.recipe import FromRecipe
from divfree._layout import Layout


class SetUp:
    """Methods that a layer calls take a Framework, the field's arrays, and any other arguments."""

    options: ClassVar[type]
    """The TypedDict that lists the layer's keywords."""
    free: ClassVar[str] = "nt"
    """The axes whose lengths may differ from call to call."""

    def __init__(self, channels: Channels, keywords: dict[str, Any]) -> None:
        self.channels, self.layout, self.keywords = channels, channels.layout, keywords
        self._maps: dict[tuple[Any, ...], Any] = {}

    @staticmethod
    def reading(
        layout: Layout, keywords: Mapping[str, Any]
    ) -> tuple[_core.FieldKind, Mapping[str, Any]]:
        """What the core is to take the field for, and with which keywords."""
        return _core.FieldKind.any, keywords

    def core_map(self, kind: type[FromRecipe], *variant: Any) -> Any:
        """A map of the core for this geometry, which is made at its first use."""
        if (kind, *variant) not in self._maps:
            layout = self.layout
            self._maps[kind, *variant] = kind.of(
                layout.axes, layout.shapes, self.keywords, *variant
            )
        return self._maps[kind, *variant]
