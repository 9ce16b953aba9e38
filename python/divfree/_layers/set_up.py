"""What a layer prepares for fields of one resolution."""

from collections.abc import Collection, Mapping
from typing import Any, ClassVar

from divfree import _core
from divfree._errors import InputError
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


def refuse_scheme(
    keywords: Mapping[str, Any], reason: str, allowed: Collection[str] = ("box", "staggered")
) -> None:
    """For a layer that no scheme changes. The `allowed` ones still say where the values sit."""
    for name in "scheme", "ends":
        if name in keywords and keywords[name] not in allowed:
            raise InputError(f"`{name}` would have no effect, since {reason}. Drop it")
