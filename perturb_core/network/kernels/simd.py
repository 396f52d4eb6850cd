"""Vector types, and a logarithm that LLVM can vectorise. LLVM fits them to any processor."""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from perturb_core.network.kernels.jit import helper, intrinsic

BLOCK_BYTES = 32
BLOCK_BITS = 8 * BLOCK_BYTES
LANES = 8
_WORDS = ir.VectorType(ir.IntType(64), BLOCK_BYTES // 8)
_FLOATS = ir.VectorType(ir.DoubleType(), LANES)
_BYTES = ir.VectorType(ir.IntType(8), LANES)
_FLOAT_BITS = ir.VectorType(ir.IntType(64), LANES)


class Vector(types.Type):
    pass


# Four 64-bit words on which &, + and >> act at once; and eight floats.
_BLOCK, _SUMS = Vector("Block"), Vector("Sums")


@register_model(Vector)
class VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, _WORDS if vector == _BLOCK else _FLOATS)


def _define(operation: Any, instruction: str) -> None:
    type_callable(operation)(lambda _: lambda left, right: _BLOCK if left == right == _BLOCK else None)
    lower_builtin(operation, Vector, Vector)(
        lambda context, builder, signature, args: getattr(builder, instruction)(*args)
    )


_define(operator.and_, "and_")
_define(operator.add, "add")
_define(operator.rshift, "lshr")


def _address(context: Any, builder: Any, signature: Any, args: Any, vector: Any, at: int = 0) -> Any:
    """Of the element that argument `at`, an array, and the next one, an index, point to."""
    data = context.make_array(signature.args[at])(context, builder, args[at]).data
    return builder.bitcast(builder.gep(data, [args[at + 1]]), vector.as_pointer())


def _spread(builder: Any, value: Any, vector: Any) -> Any:
    result = ir.Constant(vector, None)
    for lane in range(vector.count):
        result = builder.insert_element(result, value, ir.IntType(32)(lane))
    return result


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    return _BLOCK(array, types.int64), lambda context, builder, signature, args: builder.load(
        _address(context, builder, signature, args, _WORDS), align=1
    )


@intrinsic
def store(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args, args[2].type), align=1)

    return types.void(array, types.int64, vector), generate


@intrinsic
def repeat(typing: Any, word: Any) -> Any:
    return _BLOCK(types.int64), lambda context, builder, signature, args: _spread(builder, args[0], _WORDS)


@intrinsic
def zeros(typing: Any) -> Any:
    return _SUMS(), lambda *_: ir.Constant(_FLOATS, None)


# A lone bit in a float's exponent is a power of two: this one for each bit of a byte put at its top.
BIT_VALUES = 2.0 ** (8 * 2 ** np.arange(8) - 1023)


@intrinsic
def add_where(typing: Any, sums: Any, array: Any, index: Any, bit: Any, weight: Any) -> Any:
    """Add weight · BIT_VALUES[bit] in each lane whose byte, of the eight at `index`, has that bit set."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        loaded = builder.load(_address(context, builder, signature, args, _BYTES, 1), align=1)
        raised = builder.shl(builder.zext(loaded, _FLOAT_BITS), ir.Constant(_FLOAT_BITS, [55] * LANES))
        mask = _spread(builder, builder.shl(ir.IntType(64)(1 << 55), args[3]), _FLOAT_BITS)
        value = builder.bitcast(builder.and_(raised, mask), _FLOATS)
        product = builder.fmul(value, _spread(builder, args[4], _FLOATS), flags=["contract"])
        return builder.fadd(args[0], product, flags=["contract"])

    return _SUMS(_SUMS, array, types.int64, types.int64, types.float64), generate


@intrinsic
def add_to(typing: Any, array: Any, index: Any, sums: Any, factor: Any) -> Any:
    """array[index:index + 8] += sums · factor"""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _address(context, builder, signature, args, _FLOATS)
        product = builder.fmul(args[2], _spread(builder, args[3], _FLOATS))
        builder.store(builder.fadd(builder.load(address, align=8), product), address, align=8)

    return types.void(array, types.int64, _SUMS, types.float64), generate


@intrinsic
def add_bytes(typing: Any, array: Any, index: Any, source: Any, start: Any) -> Any:
    """array[index:index + 8] += source[start:start + 8]"""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _address(context, builder, signature, args, _FLOATS)
        values = builder.uitofp(
            builder.load(_address(context, builder, signature, args, _BYTES, 2), align=1), _FLOATS
        )
        builder.store(builder.fadd(builder.load(address, align=8), values), address, align=8)

    return types.void(array, types.int64, source, types.int64), generate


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
