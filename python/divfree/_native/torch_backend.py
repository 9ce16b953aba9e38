"""PyTorch as a Backend."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch._subclasses.fake_tensor import is_fake
from torch.fx.experimental.proxy_tensor import get_proxy_mode

from divfree._arrays import Array
from divfree._errors import InputError
from divfree._native.backend import Backend, Constant, is_double
from divfree._native.program import Program


class _Run(torch.autograd.Function):
    """Runs a program. Its derivatives are programs too, so every order of them works.

    Autograd thus never sees the steps, which may work in place, and the backward pass has the same
    care for precision as the forward one.
    """

    @staticmethod
    def forward(program: Program, *tensors: Tensor) -> tuple[Tensor, ...]:
        if tensors[0].numel() == 0:
            # The FFT refuses an empty batch.
            shapes = program.evaluate(TORCH, [tensor.to("meta") for tensor in tensors])
            return tuple(tensors[0].new_empty(result.shape) for result in shapes)
        if any(map(torch._C._functorch.is_legacy_batchedtensor, tensors)):
            # The older vmap of `is_grads_batched` ignores the rule below. For work in place, it
            # needs every tensor batched if one is.
            zero = sum(tensor.new_zeros(()) for tensor in tensors)
            tensors = tuple(tensor + zero for tensor in tensors)
        return tuple(program.evaluate(TORCH, tensors))

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        ctx.program = inputs[0]

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        return None, *TORCH.run(ctx.program.derivative.transposed, gradients)

    @staticmethod
    def jvp(ctx: Any, *tangents: Tensor) -> tuple[Tensor, ...]:
        return TORCH.run(ctx.program.derivative, tangents[1:])

    @staticmethod
    def vmap(info: Any, in_dims: Any, program: Program, *tensors: Tensor) -> tuple[Any, int]:
        batches = [
            tensor.expand(info.batch_size, *tensor.shape) if dim is None else tensor.movedim(dim, 0)
            for tensor, dim in zip(tensors, in_dims[1:], strict=True)
        ]
        return TORCH.run(program, batches), 0


def _is_recorded(tensor: Tensor) -> bool:
    """Whether operations on the tensor are being written into a graph."""
    if type(tensor) is not Tensor and is_fake(tensor):
        return True
    has_modes = torch._C._len_torch_dispatch_stack() > 0
    return torch._C._is_tracing() or (has_modes and get_proxy_mode() is not None)


def _may_round_products(tensor: Tensor) -> bool:
    """Whether a product of float32 matrices may be taken in TF32 or in half precision.

    The settings are global, and other threads rely on them, so they are only read. An exported
    graph may later run under any settings.
    """
    if torch.compiler.is_exporting():
        return True
    backends: Any = torch.backends
    on_cpu = [backends.mkldnn.matmul, backends.mkldnn.conv]
    libraries = [backends.cuda.matmul] if tensor.is_cuda else on_cpu
    return any(library.fp32_precision in ("tf32", "bf16") for library in libraries)


def _multiply(matrix: Tensor, x: Tensor, from_left: bool) -> Tensor:
    """The product along the last axis but one if `from_left`, and else along the last."""
    if not (x.is_cpu and x.dtype == torch.float32 and min(*matrix.shape, *x.shape[-2:]) >= 32):
        return matrix @ x if from_left else x @ matrix.T
    # This is a convolution of width 1, which on AMD's processors takes half the time of `@`.
    order = (0, 1, 3, 2) if from_left else (0, 3, 1, 2)
    images = x.reshape(-1, x.shape[-2], 1, x.shape[-1]).permute(order)
    result = torch.conv2d(images, matrix[:, :, None, None])[..., 0]
    result = result if from_left else result.mT
    return result.reshape(*x.shape[:-2], *result.shape[1:])


def _writable(total: Tensor) -> Tensor:
    """An exported graph holds the steps themselves, and autograd then needs their operands."""
    return total.clone() if torch.compiler.is_exporting() else total


def _accumulate(total: Tensor, values: Tensor, factors: Tensor | None) -> Tensor:
    return total.add_(values) if factors is None else total.addcmul_(values, factors)


class TorchBackend(Backend):
    np = torch

    def precision(self, array: Tensor) -> float:
        if not array.is_floating_point():
            raise InputError(f"the tensor has the type {array.dtype}. Give real floats")
        return torch.finfo(array.dtype).eps

    def cast(self, values: Any, like: Tensor, is_double: bool) -> Tensor:
        dtype = torch.float64 if is_double and not like.is_mps else torch.float32
        if isinstance(values, Tensor):
            return values.to(like.device, dtype)
        return torch.tensor(values, dtype=dtype, device=like.device)

    def constant(self, constant: Constant, like: Tensor) -> Tensor:
        key = like.device, is_double(like)
        if _is_recorded(like) or torch._C._are_functorch_transforms_active():
            # What is made here belongs to the graph or the transform, and cannot be kept.
            return torch.tensor(constant.rounded(key[1]), device=like.device)
        if key not in constant.copies:
            with torch.inference_mode(False):
                constant.copies[key] = torch.tensor(constant.rounded(key[1]), device=like.device)
        copy: Tensor = constant.copies[key]
        return copy

    def is_traced(self, *arrays: Tensor) -> bool:
        return torch._C._are_functorch_transforms_active() or any(
            _is_recorded(x) or x.is_meta or (x.is_cuda and torch.cuda.is_current_stream_capturing())
            for x in arrays
        )

    def detached(self, array: Tensor) -> Tensor:
        return array.detach()

    def to_numpy(self, array: Tensor) -> Array:
        return array.numpy(force=True)

    def unstack(self, array: Tensor, axis: int) -> Sequence[Tensor]:
        return array.unbind(axis)

    def sort(self, array: Tensor) -> Tensor:
        return array.sort().values

    def pick(self, array: Tensor, indices: Tensor) -> Tensor:
        return array.gather(-1, indices.long())

    def run(self, program: Program, arrays: Sequence[Tensor]) -> tuple[Tensor, ...]:
        return tuple(_Run.apply(program, *arrays))

    def zeros(self, shape: Sequence[int], like: Tensor) -> Tensor:
        return like.new_zeros(shape)

    def part(self, array: Tensor, axis: int, part: slice) -> Tensor:
        return array.narrow(axis, part.start, part.stop - part.start)

    def copy(self, array: Tensor) -> Tensor:
        return array.clone(memory_format=torch.contiguous_format)

    def add(self, total: Tensor, values: Tensor, factors: Tensor | None = None) -> Tensor:
        return _accumulate(_writable(total), values, factors)

    def add_at(
        self, total: Tensor, axis: int, part: slice, values: Tensor, factors: Tensor | None = None
    ) -> Tensor:
        total = _writable(total)
        _accumulate(self.part(total, axis, part), values, factors)
        return total

    def matmul(self, matrix: Constant, array: Tensor, from_left: bool) -> Tensor:
        if array.is_complex() and not from_left:
            return self.matmul(matrix, array.mT, True).mT
        if array.is_complex():
            # The real and imaginary parts lie side by side, as columns of a real array.
            parts, width = torch.view_as_real(array.contiguous()), array.shape[-1]
            result = self.matmul(matrix, parts.reshape(*array.shape[:-1], 2 * width), True)
            return torch.view_as_complex(result.reshape(*result.shape[:-1], width, 2).contiguous())
        # Nothing lessens the precision of float64.
        x = self.cast(array, array, True) if _may_round_products(array) else array
        operands = self.constant(matrix, x), x, from_left
        device = x.device.type
        if torch.amp.is_autocast_available(device) and torch.is_autocast_enabled(device):
            with torch.autocast(device, enabled=False):
                return _multiply(*operands).to(array.dtype)
        return _multiply(*operands).to(array.dtype)

    def compact(self, array: Tensor) -> Tensor:
        return array.contiguous()


TORCH = TorchBackend()
