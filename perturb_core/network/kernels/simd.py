"""256-bit integers and a logarithm that LLVM can vectorise, on any processor."""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from perturb_core.network.kernels.jit import helper

BLOCK_BYTES = 32
BLOCK_BITS = 8 * BLOCK_BYTES
_WORDS = ir.VectorType(ir.IntType(64), BLOCK_BYTES // 8)


class BlockType(types.Type):
    """Four 64-bit words on which &, + and >> act at once."""


_BLOCK = BlockType("Block")


@register_model(BlockType)
class BlockModel(models.PrimitiveModel):
    def __init__(self, manager: Any, block: BlockType) -> None:
        super().__init__(manager, block, _WORDS)


def _define(operation: Any, instruction: str) -> None:
    type_callable(operation)(lambda _: lambda left, right: _BLOCK if left == right == _BLOCK else None)
    lower_builtin(operation, BlockType, BlockType)(
        lambda context, builder, signature, args: getattr(builder, instruction)(*args)
    )


_define(operator.and_, "and_")
_define(operator.add, "add")
_define(operator.rshift, "lshr")


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), _WORDS.as_pointer())


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    return _BLOCK(array, types.int64), lambda context, builder, signature, args: builder.load(
        _address(context, builder, signature, args), align=1
    )


@intrinsic
def store(typing: Any, array: Any, index: Any, block: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args), align=1)

    return types.void(array, types.int64, _BLOCK), generate


@intrinsic
def repeat(typing: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        block = ir.Constant(_WORDS, None)
        for lane in range(_WORDS.count):
            block = builder.insert_element(block, args[0], ir.IntType(32)(lane))
        return block

    return _BLOCK(types.int64), generate


@helper
def xlogx(count: float) -> float:
    """count · ln(count), and 0 at 0. The logarithm is good to 1e-14."""
    count = count if count > 0.0 else 0.0
    # Split off the power of two that leaves a mantissa m in [√½, √2); ln m = 2 atanh((m − 1) / (m + 1)).
    bits = np.float64(count).view(np.int64) + (0x3FF0000000000000 - 0x3FE6A09E667F3BCD)
    biased = np.int64(np.uint64(bits) >> np.uint64(52))
    power = np.int64(biased | 0x4330000000000000).view(np.float64) - (2.0**52 + 1023)
    mantissa = np.int64((bits & 0x000FFFFFFFFFFFFF) + 0x3FE6A09E667F3BCD).view(np.float64)
    z = (mantissa - 1.0) / (mantissa + 1.0)
    s = z * z
    s2 = s * s
    low = (2.0 + s * (2 / 3)) + s2 * (2 / 5 + s * (2 / 7))
    high = (2 / 9 + s * (2 / 11)) + s2 * (2 / 13 + s * (2 / 15))
    return count * (power * 0.6931471805599453 + z * (low + s2 * s2 * high))
