"""Tiles of a float32 matrix product that stay in AVX2's sixteen registers, as LLVM code.

numba's own loops would keep the running sums in memory. Arguments are addresses and
strides in bytes; only thin_products.py calls the tiles, and it keeps them in range.
"""

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

LANES = 8
OUTER_ROWS, OUTER_COLUMNS = 5, 2 * LANES
INNER_ROWS, INNER_COLUMNS = 3, 4

_FLOAT, _INDEX = ir.FloatType(), ir.IntType(32)
_VECTOR = ir.VectorType(_FLOAT, LANES)
_VECTOR_BYTES = 4 * LANES
intrinsic: Any = extending.intrinsic  # callers leave out the first argument


class _Code:
    """The few instructions that a tile is made of."""

    def __init__(self, builder: ir.IRBuilder) -> None:
        self.builder = builder

    def at(self, kind: ir.Type, address: ir.Value, *steps: tuple[Any, Any]) -> ir.Value:
        """A pointer to ``address`` plus count x stride for each step."""
        pointer = self.builder.inttoptr(address, ir.IntType(8).as_pointer())
        for step in steps:
            count, stride = (address.type(n) if isinstance(n, int) else n for n in step)
            pointer = self.builder.gep(pointer, [self.builder.mul(count, stride)])
        return self.builder.bitcast(pointer, kind.as_pointer())

    def load(self, kind: ir.Type, address: ir.Value, *steps: tuple[Any, Any]) -> ir.Value:
        return self.builder.load(self.at(kind, address, *steps), align=4)

    def store(self, value: ir.Value, address: ir.Value, *steps: tuple[Any, Any]) -> None:
        self.builder.store(value, self.at(value.type, address, *steps), align=4)

    def sums(self, rows: int, columns: int) -> list[list[ir.Value]]:
        zero = _VECTOR([0.0] * LANES)
        return [
            [cgutils.alloca_once_value(self.builder, zero) for _ in range(columns)]
            for _ in range(rows)
        ]

    def add_product(self, total: ir.Value, left: ir.Value, right: ir.Value) -> None:
        kind = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
        fused = cgutils.get_or_insert_function(self.builder.module, kind, "llvm.fmuladd.v8f32")
        self.builder.store(self.builder.call(fused, [left, right, self.builder.load(total)]), total)

    def pick(self, first: ir.Value, second: ir.Value, lanes: list[int]) -> ir.Value:
        return self.builder.shuffle_vector(first, second, ir.VectorType(_INDEX, len(lanes))(lanes))

    def spread(self, number: ir.Value) -> ir.Value:
        vector = self.builder.insert_element(_VECTOR(ir.Undefined), number, _INDEX(0))
        return self.pick(vector, vector, [0] * LANES)

    def add_neighbours(self, first: ir.Value, second: ir.Value) -> ir.Value:
        evens = [0, 2, 8, 10, 4, 6, 12, 14]
        odds = [lane + 1 for lane in evens]
        return self.builder.fadd(self.pick(first, second, evens), self.pick(first, second, odds))


@intrinsic
def outer_tile(
    _context: Any, left: int, left_step: int, right: int, out: int, out_step: int, depth: int
) -> tuple:
    """out = left @ right for a tile; ``right`` is a contiguous depth x OUTER_COLUMNS panel."""

    def generate(context: Any, builder: ir.IRBuilder, _signature: Any, arguments: Any) -> Any:
        left, left_step, right, out, out_step, depth = arguments
        code, vectors = _Code(builder), range(OUTER_COLUMNS // LANES)
        sums = code.sums(OUTER_ROWS, len(vectors))
        with cgutils.for_range(builder, depth) as loop:
            row = (loop.index, 4 * OUTER_COLUMNS)
            parts = [code.load(_VECTOR, right, row, (v, _VECTOR_BYTES)) for v in vectors]
            for i in range(OUTER_ROWS):
                weight = code.spread(code.load(_FLOAT, left, (i, left_step), (loop.index, 4)))
                for v in vectors:
                    code.add_product(sums[i][v], weight, parts[v])
        for i in range(OUTER_ROWS):
            for v in vectors:
                code.store(builder.load(sums[i][v]), out, (i, out_step), (v, _VECTOR_BYTES))
        return context.get_dummy_value()

    return types.void(*[types.intp] * 6), generate


@intrinsic
def inner_tile(
    _context: Any, left: int, right: int, step: int, out: int, out_step: int, vectors: int
) -> tuple:
    """out = left @ right.T for a tile, over ``vectors`` whole vectors of each row."""

    def generate(context: Any, builder: ir.IRBuilder, _signature: Any, arguments: Any) -> Any:
        left, right, step, out, out_step, vectors = arguments
        code = _Code(builder)
        sums = code.sums(INNER_ROWS, INNER_COLUMNS)
        with cgutils.for_range(builder, vectors) as loop:
            along = (loop.index, _VECTOR_BYTES)
            lefts = [code.load(_VECTOR, left, (i, step), along) for i in range(INNER_ROWS)]
            for j in range(INNER_COLUMNS):
                part = code.load(_VECTOR, right, (j, step), along)
                for i in range(INNER_ROWS):
                    code.add_product(sums[i][j], lefts[i], part)
        for i in range(INNER_ROWS):
            a, b, c, d = map(builder.load, sums[i])
            halves = code.add_neighbours(code.add_neighbours(a, b), code.add_neighbours(c, d))
            low, high = (code.pick(halves, halves, [*range(n, n + 4)]) for n in (0, 4))
            code.store(builder.fadd(low, high), out, (i, out_step))
        return context.get_dummy_value()

    return types.void(*[types.intp] * 6), generate


@intrinsic
def prefetch(_context: Any, address: int) -> tuple:
    """Start fetching a cache line. Any address is safe."""

    def generate(context: Any, builder: ir.IRBuilder, _signature: Any, arguments: Any) -> Any:
        pointer = _Code(builder).at(ir.IntType(8), arguments[0])
        kind = ir.FunctionType(ir.VoidType(), [pointer.type, _INDEX, _INDEX, _INDEX])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(fetch, [pointer, _INDEX(0), _INDEX(2), _INDEX(1)])  # read, into L2, data
        return context.get_dummy_value()

    return types.void(types.intp), generate


@intrinsic
def copy_panel_row(_context: Any, source: int, target: int) -> tuple:
    """Copy OUTER_COLUMNS numbers."""

    def generate(context: Any, builder: ir.IRBuilder, _signature: Any, arguments: Any) -> Any:
        code = _Code(builder)
        code.store(code.load(ir.VectorType(_FLOAT, OUTER_COLUMNS), arguments[0]), arguments[1])
        return context.get_dummy_value()

    return types.void(types.intp, types.intp), generate
