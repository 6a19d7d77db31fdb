"""A numba type for WIDTH float32 numbers that stay in registers.

numba's own loops keep running sums in memory, which is slow for rows as short as a rank.
Offsets count cells of a C-contiguous array, and are not checked.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

WIDTH = 16

_FLOAT, _INDEX = ir.FloatType(), ir.IntType(32)
_LLVM_VECTOR = ir.VectorType(_FLOAT, WIDTH)
_FAST = ("fast",)
intrinsic: Any = extending.intrinsic  # callers leave out the first argument


class _VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__("sparsenmf.vector")


@extending.register_model(_VectorType)
class _VectorModel(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _LLVM_VECTOR)


_VECTOR = _VectorType()


def _code(build: Callable[..., Any]) -> Callable[..., Any]:
    return lambda _context, builder, _signature, arguments: build(builder, *arguments)


def _pointer(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
    cells = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(cells, [arguments[1]]), _LLVM_VECTOR.as_pointer())


def _is_flat(array: Any) -> bool:
    return array.dtype == types.float32 and array.layout == "C"


@intrinsic
def load(_context: Any, array: Any, offset: int) -> tuple | None:
    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, arguments), align=4)

    return (_VECTOR(array, types.intp), generate) if _is_flat(array) else None


@intrinsic
def store(_context: Any, array: Any, offset: int, vector: Any) -> tuple | None:
    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _pointer(context, builder, signature, arguments), align=4)
        return context.get_dummy_value()

    return (types.void(array, types.intp, _VECTOR), generate) if _is_flat(array) else None


@intrinsic
def spread(_context: Any, number: float) -> tuple:
    """The number in every place."""

    def build(builder: ir.IRBuilder, number: ir.Value) -> ir.Value:
        vector = builder.insert_element(_LLVM_VECTOR(ir.Undefined), number, _INDEX(0))
        return builder.shuffle_vector(vector, vector, ir.VectorType(_INDEX, WIDTH)([0] * WIDTH))

    return _VECTOR(types.float32), _code(build)


@intrinsic
def add_product(_context: Any, total: Any, left: Any, right: Any) -> tuple:
    """``total + left * right``."""

    def build(builder: ir.IRBuilder, total: ir.Value, left: ir.Value, right: ir.Value) -> ir.Value:
        return builder.fadd(total, builder.fmul(left, right, flags=_FAST), flags=_FAST)

    return _VECTOR(_VECTOR, _VECTOR, _VECTOR), _code(build)


@intrinsic
def zero_below(_context: Any, vector: Any, least: Any) -> tuple:
    """Zero in the places that do not exceed ``least``."""

    def build(builder: ir.IRBuilder, vector: ir.Value, least: ir.Value) -> ir.Value:
        return builder.select(builder.fcmp_ordered(">", vector, least), vector, _LLVM_VECTOR(None))

    return _VECTOR(_VECTOR, _VECTOR), _code(build)


@intrinsic
def add_up(_context: Any, vector: Any) -> tuple:
    def build(builder: ir.IRBuilder, vector: ir.Value) -> ir.Value:
        kind = ir.FunctionType(_FLOAT, [_FLOAT, _LLVM_VECTOR])
        name = f"llvm.vector.reduce.fadd.v{WIDTH}f32"
        function = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(function, [_FLOAT(0), vector], fastmath=_FAST)

    return types.float32(_VECTOR), _code(build)
