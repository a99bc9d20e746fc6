"""A vector of 16 float32 lanes for compiled code, which holds one candidate split in each lane.

numba vectorises only long loops, and a tree's loops are short. LLVM turns these operations into whatever
SIMD instructions the processor has. They exist only inside compiled functions, and check no bounds.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 16
Lanes: TypeAlias = Any

_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name="Lanes")


class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


register_model(_LanesType)(_LanesModel)
_LANES = _LanesType()
_primitive: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


def _as_vectors(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    """Repeat each argument that is a plain number in every lane."""
    vectors = []
    for kind, value in zip(signature.args, values, strict=True):
        if kind != _LANES:
            number = context.cast(builder, value, kind, types.float32)
            first = builder.insert_element(_VECTOR(None), number, ir.IntType(32)(0))
            value = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))
        vectors.append(value)
    return vectors


@_primitive
def load(_: Any, array: Any, start: Any) -> Any:
    """Read the lanes from a contiguous float32 array, beginning at a flat index."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        return builder.load(builder.bitcast(builder.gep(data, [values[1]]), _VECTOR.as_pointer()), align=4)

    return (_LANES(array, types.intp), emit) if array.dtype == types.float32 and array.layout == "C" else None


@_primitive
def repeat(_: Any, number: Any) -> Any:
    """Put a number in every lane."""
    return _LANES(number), lambda *call: _as_vectors(*call)[0]


@_primitive
def where_above(_: Any, left: Any, right: Any, chosen: Any, otherwise: Any) -> Any:
    """Take `chosen` in the lanes where left > right, and `otherwise` in the rest."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vectors = _as_vectors(context, builder, signature, values)
        return builder.select(builder.fcmp_ordered(">", *vectors[:2]), *vectors[2:])

    return _LANES(left, right, chosen, otherwise), emit


@_primitive
def lane(_: Any, lanes: Any, index: Any) -> Any:
    """Return the number in one lane."""
    return types.float32(lanes, index), lambda context, builder, _, values: builder.extract_element(*values)


@_primitive
def argmax(_: Any, lanes: Any) -> Any:
    """Return the first lane that holds the largest number. No lane may hold NaN."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        largest = values[0]
        for distance in 8, 4, 2, 1:
            partners = ir.VectorType(ir.IntType(32), WIDTH)([index ^ distance for index in range(WIDTH)])
            other = builder.shuffle_vector(largest, largest, partners)
            largest = builder.select(builder.fcmp_ordered(">", other, largest), other, largest)
        matches = builder.bitcast(builder.fcmp_ordered("==", values[0], largest), ir.IntType(WIDTH))
        return builder.zext(builder.cttz(matches, cgutils.false_bit), cgutils.intp_t)

    return types.intp(lanes), emit


def _define_operator(symbol: Any, instruction: str) -> None:
    def result_type(left: Any, right: Any) -> Any:
        return _LANES if _LANES in (left, right) else None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, instruction)(*_as_vectors(context, builder, signature, values))

    type_callable(symbol)(lambda _: result_type)
    for operands in (_LANES, _LANES), (_LANES, types.Number), (types.Number, _LANES):
        lower_builtin(symbol, *operands)(emit)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")
