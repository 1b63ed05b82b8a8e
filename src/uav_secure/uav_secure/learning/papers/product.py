"""A matrix product for a batch of 32, at which BLAS spends most of its time getting ready.

It goes by tiles that stay in registers. Numba cannot say that in Python, so a tile is written in
LLVM's portable vector types. At the secrecy paper's sizes it is twice as fast as BLAS.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from uav_secure.arrays import Floats, inlined

TILE_ROWS, TILE_COLUMNS = 4, 16


@intrinsic
def _tile(_typing, out, at, left, start, strides, right, column, shape):  # type: ignore[no-untyped-def]
    def generate(context: Any, build: Any, signature: Any, arguments: Any) -> None:
        out, left, right = (
            context.make_array(signature.args[i])(context, build, arguments[i]).data
            for i in (0, 2, 5)
        )
        at, start, column = (arguments[i] for i in (1, 3, 6))
        row_stride, depth_stride = cgutils.unpack_tuple(build, arguments[4])
        depth, width = cgutils.unpack_tuple(build, arguments[7])
        vector = ir.VectorType(ir.FloatType(), TILE_COLUMNS)
        zeros, first_lane = vector(None), ir.VectorType(ir.IntType(32), TILE_COLUMNS)(None)

        def moved(pointer: Any, stride: Any, count: Any) -> Any:
            return build.gep(pointer, [build.mul(stride, count)])

        out, left, right = (
            build.gep(p, [i]) for p, i in ((out, at), (left, start), (right, column))
        )
        sums = [cgutils.alloca_once_value(build, zeros) for _ in range(TILE_ROWS)]
        with cgutils.for_range(build, depth) as loop:
            line = build.bitcast(moved(right, width, loop.index), vector.as_pointer())
            terms, factors = build.load(line, align=4), moved(left, depth_stride, loop.index)
            for row, total in enumerate(sums):
                factor = build.load(moved(factors, row_stride, at.type(row)))
                lanes = build.insert_element(zeros, factor, at.type(0))
                term = build.fmul(
                    build.shuffle_vector(lanes, zeros, first_lane), terms, "", ["contract"]
                )
                build.store(build.fadd(build.load(total), term, "", ["contract"]), total)
        for row, total in enumerate(sums):
            line = build.bitcast(moved(out, width, at.type(row)), vector.as_pointer())
            build.store(build.load(total), line, align=4)

    index, pair = types.intp, types.UniTuple(types.intp, 2)
    return types.void(out, index, left, index, pair, right, index, pair), generate


@inlined
def multiply(
    left: Floats, strides: tuple[int, int], right: Floats, out: Floats, rows: int, width: int
) -> None:
    """out = left @ right, in flat single-precision arrays. `strides` are those of `left`.

    `rows` must be a multiple of TILE_ROWS, and `width` of TILE_COLUMNS.
    """
    assert rows % TILE_ROWS == 0 and width % TILE_COLUMNS == 0 and len(out) >= rows * width
    shape = len(right) // width, width
    for column in range(0, width, TILE_COLUMNS):
        for row in range(0, rows, TILE_ROWS):
            at, start = row * width + column, row * strides[0]
            _tile(out, at, left, start, strides, right, column, shape)  # type: ignore[call-arg]
