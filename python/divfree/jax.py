"""The projection as a JAX function, for `jit`, `grad` and `vmap`. It runs on the CPU."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, Unpack

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import ArrayLike

from divfree._affine import Affine
from divfree._errors import InputError
from divfree._options import Options
from divfree._projection import Projector, as_affine

__all__ = ["project", "wrap"]

Arrays: TypeAlias = Sequence[jax.Array]


def _apply(affine: Affine, arrays: Arrays, results: Sequence[Any]) -> Arrays:
    """Calls a map of the core from JAX. `results` gives the shapes and types that it returns."""
    inputs = [jax.eval_shape(jnp.asarray, array) for array in arrays]

    def on_host(given: Arrays) -> list[Any]:
        values = affine.value([np.asarray(array) for array in given])
        return [v.astype(r.dtype, copy=False) for v, r in zip(values, results, strict=True)]

    @jax.custom_vjp
    def call(given: Arrays) -> Arrays:
        return list(jax.pure_callback(on_host, list(results), given, vmap_method="sequential"))

    call.defvjp(
        lambda given: (call(given), None),
        lambda _, gradient: (_apply(affine.adjoint(), gradient, inputs),),
    )
    return call(list(arrays))


def _floats(field: Any) -> list[jax.Array]:
    """The arrays of a field, in float32 or a finer type."""
    arrays = [jnp.asarray(part) for part in (field if isinstance(field, tuple) else [field])]
    return [array.astype(jnp.promote_types(array.dtype, jnp.float32)) for array in arrays]


def wrap(projector: Projector) -> Callable[..., Any]:
    """Makes a projector into a JAX function of (u, boundary_values=None) that reuses its set-up."""

    def apply(u: Any, boundary_values: Any = None) -> Any:
        arrays = _floats(u)
        results = [jax.eval_shape(jnp.asarray, array) for array in arrays]
        held = [] if boundary_values is None else _floats(boundary_values)
        if len(held) not in (0, len(arrays)):
            raise InputError("`boundary_values` is not laid out like the field. Give it alike")
        held = [jnp.broadcast_to(b, a.shape) for b, a in zip(held, arrays, strict=False)]
        v = _apply(as_affine(projector, bool(held)), arrays + held, results)
        return tuple(v) if isinstance(u, tuple) else v[0]

    return apply


def project(
    u: Any,
    *,
    axes: str,
    boundary_values: Any = None,
    density: ArrayLike | None = None,
    weight: ArrayLike | None = None,
    balance: bool = False,
    solver_tol: float = 1e-10,
    norm: str = "points",
    spread: str | bool = "on",
    **geometry: Unpack[Options],
) -> Any:
    """Projects as a `divfree.Projector` does, and is differentiable in `u` and `boundary_values`.

    The other arguments are constants. The projection is set up anew each time that JAX traces this
    function, which outside `jit` is at every call. There, `wrap` is faster.
    """
    projector = Projector(
        [array.shape for array in _floats(u)],
        axes=axes,
        density=density,
        weight=weight,
        balance=balance,
        solver_tol=solver_tol,
        norm=norm,
        spread=spread,
        **geometry,
    )
    return wrap(projector)(u, boundary_values)
