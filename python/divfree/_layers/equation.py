"""Parses equations that are given as text, and evaluates them on a framework's arrays."""

import ast
import operator
from collections.abc import Callable, Mapping
from typing import Any

from divfree._errors import InputError
from divfree._layers.framework import Framework
from divfree._native.backend import Tensor

OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
FUNCTIONS = "abs acos asin atan cos cosh exp log log10 log2 sign sin sinh sqrt tan tanh"


class Equation:
    """An expression that should vanish, or two expressions with = between them.

    `names` holds the variables that it uses. Calling it with their values, and that of pi, gives
    the residual.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        self.names: set[str] = set()
        sides = text.replace("^", "**").split("=")
        try:
            trees = [ast.parse(side.strip(), mode="eval").body for side in sides]
        except SyntaxError as error:
            raise self._refusal(error.msg) from None
        if len(trees) > 2:
            raise self._refusal("it has an = too many")
        self._tree = trees[0] if len(trees) == 1 else ast.BinOp(trees[0], ast.Sub(), trees[1])
        self._inspect(self._tree)

    def _refusal(self, cause: str) -> InputError:
        return InputError(
            f"the equation {self.text!r} does not parse: {cause}. Write arithmetic, as in "
            "'u_t - alpha*u_xx', and give several equations as a list"
        )

    def _inspect(self, node: ast.expr) -> None:
        """Collects the names in an expression, and refuses anything but arithmetic."""
        match node:
            case ast.Name(name):
                self.names.add(name)
            case ast.Constant(int() | float()):
                pass
            case ast.UnaryOp(op, operand) if type(op) in OPERATORS:
                self._inspect(operand)
            case ast.BinOp(left, op, right) if type(op) in OPERATORS:
                self._inspect(left)
                self._inspect(right)
            case ast.Call(ast.Name(name), [argument], []) if name in FUNCTIONS.split():
                self._inspect(argument)
            case _:
                raise self._refusal(f"{ast.unparse(node)!r} is not known")

    def __call__(self, framework: Framework, values: Mapping[str, Tensor]) -> Tensor:
        def evaluate(node: Any) -> Any:
            match node:
                case ast.Name(name):
                    return values[name]
                case ast.UnaryOp(op, operand):
                    return OPERATORS[type(op)](evaluate(operand))
                case ast.BinOp(left, op, right):
                    return OPERATORS[type(op)](evaluate(left), evaluate(right))
                case ast.Call(ast.Name(name), [argument]):
                    return getattr(framework.np, name)(evaluate(argument))
            return framework.wide(float(node.value), values["pi"])

        return evaluate(self._tree)
