"""Read a table at a vector of indices."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from explain.arrays import Floats
from explain.kernels.compiled import inlined
from explain.kernels.lanes import HAS_AVX512, NARROW, Lanes, Vector, primitive, select

CHUNK = 2 * NARROW
"""The entries that AVX-512 can choose from in one step."""
MOST_CHUNKED = 4 * CHUNK
"""With more entries, choosing among the chunks is no quicker than loading each lane's entry."""

_INT32 = ir.IntType(32)


def _by_lanes(table: Floats, size: int, indices: Lanes) -> Lanes:
    return gather(table, indices)


def _by_chunks(table: Floats, size: int, indices: Lanes) -> Lanes:
    if size > MOST_CHUNKED:
        return gather(table, indices)
    found = _from_chunk(table, 0, indices)
    for chunk in range(1, (size + CHUNK - 1) // CHUNK):
        found = select(chunk * CHUNK <= indices, _from_chunk(table, chunk, indices), found)
    return found


look_up = inlined(_by_chunks if HAS_AVX512 else _by_lanes)
"""As `gather`, for indices below `size`. The table's memory must reach to the end of the last chunk."""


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
def _from_chunk(_: Any, table: Any, chunk: Any, indices: Any) -> Any:
    """The entries of a chunk of floats at the indices' last four bits."""
    vector = Vector(table.dtype, indices.width)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        floats, wholes = ir.VectorType(ir.DoubleType(), NARROW), ir.VectorType(ir.IntType(64), NARROW)
        kind = ir.FunctionType(floats, [floats, wholes, floats])
        permute = cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.avx512.vpermi2var.pd.512")
        data = builder.bitcast(context.make_array(table)(context, builder, values[0]).data, floats.as_pointer())
        start = builder.gep(data, [builder.add(values[1], values[1])])
        low, high = (builder.load(builder.gep(start, [_INT32(half)]), align=1) for half in (0, 1))
        runs = (_lanes(builder, values[2], values[2], first, NARROW) for first in range(0, vector.width, NARROW))
        found = [builder.call(permute, [low, builder.zext(run, wholes), high]) for run in runs]
        while len(found) > 1:
            pairs = zip(found[::2], found[1::2], strict=True)
            found = [_lanes(builder, first, second, 0, 2 * first.type.count) for first, second in pairs]
        return found[0]

    return vector(table, types.intp, indices), emit


def _lanes(builder: Any, first: Any, second: Any, start: int, count: int) -> Any:
    """A run of the lanes of two vectors, end to end."""
    return builder.shuffle_vector(first, second, ir.VectorType(_INT32, count)(list(range(start, start + count))))
