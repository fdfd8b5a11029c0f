"""Sixteen 32-bit integers as one value in a kernel.

Numba vectorises only long loops, and the cohort search has short ones. These few operations
are LLVM's own vector instructions, which it maps to whatever the processor has.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

LANES = 16
_VECTOR = ir.VectorType(ir.IntType(32), LANES)
_INTEGERS = types.Array(types.int32, 1, "C")


class _Lanes(types.Type):  # type: ignore[misc]
    pass


_LANES = _Lanes("Lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, array: Any, row: Any) -> Any:
    data = context.make_array(_INTEGERS)(context, builder, array).data
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [row])


@intrinsic  # type: ignore[untyped-decorator]
def load(_: Any, array: Any, row: Any) -> Any:
    """Row `row` of a flat array that is `LANES` wide."""

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, *arguments), align=4)

    return _LANES(_INTEGERS, types.intp), build


@intrinsic  # type: ignore[untyped-decorator]
def store(_: Any, array: Any, row: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, *arguments[:2]), align=4)

    return types.void(_INTEGERS, types.intp, _LANES), build


@intrinsic  # type: ignore[untyped-decorator]
def add(_: Any, first: Any, second: Any) -> Any:
    return _LANES(_LANES, _LANES), lambda _, builder, __, pair: builder.add(*pair)


@intrinsic  # type: ignore[untyped-decorator]
def least(_: Any, first: Any, second: Any) -> Any:
    def build(_: Any, builder: Any, __: Any, pair: Any) -> Any:
        return builder.select(builder.icmp_signed("<", *pair), *pair)

    return _LANES(_LANES, _LANES), build


@intrinsic  # type: ignore[untyped-decorator]
def any_within(_: Any, values: Any, limits: Any) -> Any:
    """Whether any lane's value is at most its limit."""

    def build(_: Any, builder: Any, __: Any, pair: Any) -> Any:
        mask = builder.bitcast(builder.icmp_signed("<=", *pair), ir.IntType(LANES))
        return builder.icmp_unsigned("!=", mask, mask.type(0))

    return types.boolean(_LANES, _LANES), build
