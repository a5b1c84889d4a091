"""A cache line of numbers as one value in compiled code, with `+`, `-` and `*` acting on all of them at once.

A row of factors is a few dozen numbers long. Left to vectorise so short a loop, the compiler spends more on
its tests for length and overlap than on the sums. Nothing here checks bounds.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from pairrank.methods.crowd.passes import LINE_BYTES

_FLAGS = ("contract", "reassoc")


class Lanes(types.Type):
    """The Numba type."""

    def __init__(self, dtype: Any) -> None:
        self.dtype, self.count = dtype, 8 * LINE_BYTES // dtype.bitwidth
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        number = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(number, lanes.count))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """A pointer to the lanes that the first three arguments name: a table, a row and a column."""
    kind = signature.args[0]
    table = context.make_array(kind)(context, builder, arguments[0])
    place = [context.cast(builder, arguments[axis], signature.args[axis], types.intp) for axis in (1, 2)]
    first = cgutils.get_item_pointer(context, builder, kind, table, place)
    return builder.bitcast(first, context.get_value_type(Lanes(kind.dtype)).as_pointer())


@intrinsic
def load(typing: Any, table: Any, row: Any, column: Any) -> Any:
    """The lanes from `table[row, column]` onwards."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=1)

    return Lanes(table.dtype)(table, row, column), emit


@intrinsic
def add_to(typing: Any, table: Any, row: Any, column: Any, lanes: Any) -> Any:
    """Add the lanes to those from `table[row, column]` onwards."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments)
        builder.store(builder.fadd(builder.load(address, align=1), arguments[3], flags=_FLAGS), address, align=1)

    return types.void(table, row, column, lanes), emit


@intrinsic
def spread(typing: Any, number: Any) -> Any:
    """The number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = ir.Constant(context.get_value_type(signature.return_type), None)
        for lane in range(signature.return_type.count):
            lanes = builder.insert_element(lanes, arguments[0], ir.IntType(32)(lane))
        return lanes

    return Lanes(number)(number), emit


@intrinsic
def total(typing: Any, lanes: Any) -> Any:
    """The sum of the lanes."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (vector,) = arguments
        number = vector.type.element
        name = f"llvm.vector.reduce.fadd.v{lanes.count}f{lanes.dtype.bitwidth}"
        reduce = cgutils.get_or_insert_function(builder.module, ir.FunctionType(number, [number, vector.type]), name)
        return builder.call(reduce, [number(-0.0), vector], fastmath=_FLAGS)

    return lanes.dtype(lanes), emit


def _define(operation: Any, instruction: str) -> None:
    @intrinsic
    def apply(typing: Any, first: Any, second: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return getattr(builder, instruction)(*arguments, flags=_FLAGS)

        return first(first, second), emit

    @overload(operation)
    def choose(first, second):
        if isinstance(first, Lanes) and first == second:
            return lambda first, second: apply(first, second)
        return None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
