"""Packs of doubles that live in vector registers.

Numba vectorises only an innermost loop, and finishes it one element at a time. Most of our vectors are too
short for that, and a matrix product needs its sums held across the loop. LLVM fits a pack to any processor.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import config, types
from numba.core import cgutils, codegen
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

_CHOSEN = config.CPU_FEATURES  # type: ignore[attr-defined]
_FEATURES = codegen.get_host_cpu_features() if _CHOSEN is None else _CHOSEN
# Two registers, so that four sums of packs keep the multipliers busy.
WIDTH = 16 if "+avx512f" in _FEATURES else 8

_PACK, _PACK_TYPE = ir.VectorType(ir.DoubleType(), WIDTH), type("Pack", (types.Opaque,), {})("Pack")
_LINE = 8  # doubles in a cache line
_ALIGNMENT = ir.IntType(32)(8)
_intrinsic: Any = intrinsic  # it hides the typing context from callers

register_model(type(_PACK_TYPE))(lambda manager, kind: models.PrimitiveModel(manager, kind, _PACK))


def padded(rows: int, columns: int) -> np.ndarray:
    """Zeros, with rows lengthened so that each starts a cache line."""
    stride = -(-columns // _LINE) * _LINE
    flat = np.zeros(rows * stride + _LINE)
    return flat[-flat.ctypes.data // 8 % _LINE :][: rows * stride].reshape(rows, stride)


def _call(builder: Any, name: str, result: Any, *arguments: Any, **options: Any) -> Any:
    prototype = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, prototype, f"llvm.{name}")
    return builder.call(function, arguments, **options)


def _repeat(builder: Any, value: Any) -> Any:
    lanes = ir.VectorType(value.type, WIDTH)(None)
    first = builder.insert_element(lanes, value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, lanes, ir.VectorType(ir.IntType(32), WIDTH)(None))


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.gep(context.make_array(signature.args[0])(context, builder, values[0]).data, [values[1]])


def _access(context: Any, builder: Any, signature: Any, values: Any) -> tuple[Any, Any, Any]:
    """Where the pack lies, whether it is whole, and which of its lanes are wanted."""
    count = values[2]
    lanes = ir.VectorType(count.type, WIDTH)(list(range(WIDTH)))
    return (
        builder.bitcast(_address(context, builder, signature, values), _PACK.as_pointer()),
        builder.icmp_signed(">=", count, count.type(WIDTH)),
        builder.icmp_signed("<", lanes, _repeat(builder, count)),
    )


@_intrinsic
def load(typing_context: Any, array: Any, at: Any, count: Any) -> Any:
    """Up to `count` numbers from a flat offset of a contiguous array; the other lanes are 0."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (address, whole, mask), pack = (
            _access(context, builder, signature, values),
            cgutils.alloca_once(builder, _PACK),
        )
        with builder.if_else(whole) as (then, otherwise):
            with then:
                builder.store(builder.load(address, align=8, typ=_PACK), pack)
            with otherwise:
                name = f"masked.load.v{WIDTH}f64.p0"
                builder.store(_call(builder, name, _PACK, address, _ALIGNMENT, mask, _PACK(None)), pack)
        return builder.load(pack)

    return _PACK_TYPE(array, types.intp, types.intp), generate


@_intrinsic
def store(typing_context: Any, array: Any, at: Any, count: Any, pack: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address, whole, mask = _access(context, builder, signature, values)
        with builder.if_else(whole) as (then, otherwise):
            with then:
                builder.store(values[3], address, align=8)
            with otherwise:
                name = f"masked.store.v{WIDTH}f64.p0"
                _call(builder, name, ir.VoidType(), values[3], address, _ALIGNMENT, mask)

    return types.void(array, types.intp, types.intp, pack), generate


@_intrinsic
def entry(typing_context: Any, array: Any, at: Any) -> Any:
    """The number at a flat offset."""
    return types.float64(array, types.intp), lambda context, builder, signature, values: builder.load(
        _address(context, builder, signature, values)
    )


@_intrinsic
def repeat(typing_context: Any, value: Any) -> Any:
    return _PACK_TYPE(types.float64), lambda context, builder, signature, values: _repeat(builder, values[0])


@_intrinsic
def lane(typing_context: Any, pack: Any, place: Any) -> Any:
    return types.float64(
        pack, types.intp
    ), lambda context, builder, signature, values: builder.extract_element(*values)


@_intrinsic
def exceeding(typing_context: Any, first: Any, second: Any) -> Any:
    """A bit for each lane in which the first is the larger."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = builder.bitcast(builder.fcmp_ordered(">", *values), ir.IntType(WIDTH))
        return builder.zext(lanes, ir.IntType(64))

    return types.int64(first, second), generate


@_intrinsic
def lowest_bit(typing_context: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, values: builder.cttz(
        values[0], cgutils.true_bit
    )


@_intrinsic
def total(typing_context: Any, pack: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        name, zero = f"vector.reduce.fadd.v{WIDTH}f64", ir.DoubleType()(-0.0)
        return _call(builder, name, zero.type, zero, values[0], fastmath=["reassoc"])

    return types.float64(pack), generate


def _define(operation: Any, instruction: str) -> None:
    lower_builtin(operation, _PACK_TYPE, _PACK_TYPE)(
        lambda context, builder, signature, values: getattr(builder, instruction)(*values, flags=["contract"])
    )
    type_callable(operation)(
        lambda context: lambda first, second: _PACK_TYPE if first == second == _PACK_TYPE else None
    )


_define(operator.add, "fadd")
_define(operator.iadd, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
