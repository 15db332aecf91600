"""Short vectors as values in compiled code, so that vectorisation never rests on the compiler's guess.

A vector supports `+ - * /` (floats) or `& | ^ >>` (integers), with another vector or a number. A comparison
gives a mask: an integer whose bit `i` answers for lane `i`. LLVM maps the vectors onto whatever registers
the processor has.
"""

import operator
from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils, config
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from explain.arrays import Floats
from explain.kernels.compiled import aligned_zeros

_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES

WIDE = 32 if "+avx512f" in _FEATURES else 16
"""Lanes when each holds a row: as many as let a loop's vectors stay in registers."""
NARROW = 8
"""Lanes when each holds a feature or a quadrature point."""
EVERY_LANE = 2**WIDE - 1

Lanes = Any
_INT32 = ir.IntType(32)


def in_lanes(inputs: Floats) -> Floats:
    """Rows regrouped as (blocks, inputs, WIDE), the last block padded with zeros."""
    whole, rest = divmod(len(inputs), WIDE)
    blocks = aligned_zeros(whole + bool(rest), inputs.shape[1], WIDE)
    blocks[:whole] = inputs[: whole * WIDE].reshape(whole, WIDE, inputs.shape[1]).transpose(0, 2, 1)
    blocks[whole:, :, :rest] = inputs[whole * WIDE :].T
    return blocks


def out_of_lanes(blocks: Floats, rows: Floats) -> None:
    """Copy from (blocks, WIDE, ...) to a C-ordered (rows, ...), leaving out the padding."""
    whole, rest = divmod(len(rows), WIDE)
    rows[: whole * WIDE].reshape(blocks[:whole].shape)[:] = blocks[:whole]
    rows[whole * WIDE :] = blocks[-1, :rest]


class Vector(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any, width: int) -> None:
        self.element, self.width = element, width
        super().__init__(f"Vector({element}, {width})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Vector) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.element).get_value_type(), kind.width))


def primitive(define: Callable[..., Any]) -> Callable[..., Any]:
    return cast(Callable[..., Any], intrinsic(define))


def _vector_among(*kinds: Any) -> Any:
    return next((kind for kind in kinds if isinstance(kind, Vector)), None)


def _repeat(builder: Any, value: Any, width: int) -> Any:
    empty = ir.VectorType(value.type, width)(ir.Undefined)
    first = builder.insert_element(empty, value, _INT32(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(_INT32, width)(None))


def _operands(context: Any, builder: Any, kinds: Any, values: Any) -> list[Any]:
    """The values as vectors of one type, with numbers repeated across the lanes."""
    vector = _vector_among(*kinds)
    return [
        value if kind == vector else _repeat(builder, context.cast(builder, value, kind, vector.element), vector.width)
        for kind, value in zip(kinds, values, strict=True)
    ]


def _address(context: Any, builder: Any, signature: Any, values: Any, vector: Vector) -> Any:
    """Where vector number `values[1]` lies in the flat memory of array `values[0]`."""
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    index = context.cast(builder, values[1], signature.args[1], types.intp)
    return builder.gep(builder.bitcast(data, context.get_value_type(vector).as_pointer()), [index])


def _makers(width: int) -> tuple[Callable[..., Any], Callable[..., Any]]:
    def load(_: Any, array: Any, index: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return builder.load(_address(context, builder, signature, values, signature.return_type), align=1)

        return Vector(array.dtype, width)(array, index), emit

    def spread(_: Any, number: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return _repeat(builder, values[0], width)

        return Vector(number, width)(number), emit

    return primitive(load), primitive(spread)


load, spread = _makers(WIDE)
"""`load(array, i)` is the i-th vector of a contiguous array's memory; `spread(x)` has `x` in every lane."""
load_narrow, spread_narrow = _makers(NARROW)


@primitive
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Overwrite the `index`-th vector of a contiguous array's memory."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values, vector), align=1)

    return types.none(array, index, vector), emit


@primitive
def gather(_: Any, array: Any, indices: Any) -> Any:
    """The entries of a contiguous array's memory at a vector of indices."""
    vector = Vector(array.dtype, indices.width)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        found = context.get_value_type(vector)(ir.Undefined)
        for lane in map(_INT32, range(vector.width)):
            index = builder.extract_element(values[1], lane)
            entry = builder.load(builder.gep(data, [builder.zext(index, cgutils.intp_t)]))
            found = builder.insert_element(found, entry, lane)
        return found

    return vector(array, indices), emit


@primitive
def select(_: Any, mask: Any, chosen: Any, other: Any) -> Any:
    """`chosen` in the lanes whose bit is on in `mask`, else `other`."""
    vector = _vector_among(chosen, other)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.trunc(values[0], ir.IntType(vector.width))
        if "+avx" in _FEATURES:
            flags = builder.bitcast(bits, ir.VectorType(ir.IntType(1), vector.width))
        else:
            # LLVM would unpack that cast one lane at a time.
            powers = ir.VectorType(bits.type, vector.width)([1 << lane for lane in range(vector.width)])
            picked = builder.and_(_repeat(builder, bits, vector.width), powers)
            flags = builder.icmp_unsigned("!=", picked, powers.type(None))
        return builder.select(flags, *_operands(context, builder, signature.args[1:], values[1:]))

    return vector(types.uint32, chosen, other), emit


@primitive
def truncated(_: Any, vector: Any) -> Any:
    """Floats as 32-bit integers, rounded toward zero. They must fit."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.fptosi(values[0], ir.VectorType(_INT32, vector.width))

    return Vector(types.uint32, vector.width)(vector), emit


@primitive
def count_bits(_: Any, mask: Any) -> Any:
    """How many bits of a mask are on."""
    return types.uint32(types.uint32), lambda context, builder, signature, values: builder.ctpop(values[0])


@primitive
def lowest_bit(_: Any, mask: Any) -> Any:
    """The position of the lowest bit that is on. There must be one."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], cgutils.true_bit)

    return types.uint32(types.uint32), emit


@primitive
def unchecked(_: Any, array: Any) -> Any:
    """A contiguous array's flat memory, indexed without the test for a negative index."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return context.make_array(array)(context, builder, values[0]).data

    return types.CPointer(array.dtype)(array), emit


def _define(operation: Callable[..., Any], instruction: Callable[..., Any], *, is_test: bool = False) -> None:
    def result_type(first: Any, second: Any) -> Any:
        vector = _vector_among(first, second)
        return types.uint32 if vector is not None and is_test else vector

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result = instruction(builder, *_operands(context, builder, signature.args, values))
        return builder.zext(builder.bitcast(result, ir.IntType(result.type.count)), _INT32) if is_test else result

    type_callable(operation)(lambda context: result_type)
    for kinds in (Vector, Vector), (Vector, types.Number), (types.Number, Vector):
        lower_builtin(operation, *kinds)(emit)


def _comparison(sign: str, of_floats: Callable[..., Any]) -> Callable[..., Any]:
    def instruction(builder: Any, first: Any, second: Any) -> Any:
        is_float = isinstance(first.type.element, ir.DoubleType)
        return (of_floats if is_float else ir.IRBuilder.icmp_unsigned)(builder, sign, first, second)

    return instruction


_FUSED = ("contract",)
_define(operator.add, lambda builder, a, b: builder.fadd(a, b, flags=_FUSED))
_define(operator.sub, lambda builder, a, b: builder.fsub(a, b, flags=_FUSED))
_define(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=_FUSED))
_define(operator.truediv, ir.IRBuilder.fdiv)
_define(operator.and_, ir.IRBuilder.and_)
_define(operator.or_, ir.IRBuilder.or_)
_define(operator.xor, ir.IRBuilder.xor)
_define(operator.rshift, ir.IRBuilder.lshr)
_define(operator.le, _comparison("<=", ir.IRBuilder.fcmp_ordered), is_test=True)
_define(operator.lt, _comparison("<", ir.IRBuilder.fcmp_ordered), is_test=True)
_define(operator.ne, _comparison("!=", ir.IRBuilder.fcmp_unordered), is_test=True)
