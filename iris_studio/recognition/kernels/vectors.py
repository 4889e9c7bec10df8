"""256-bit vectors for kernels, with `^`, `&`, `|`, `~` and a bytewise `+`. LLVM fits them to the processor.

Numba's own vectoriser widens every bit count to 64 bits before adding. Counting in bytes saves that work.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.core.typing.templates import ConcreteTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

# Callers do not pass an intrinsic's first parameter, which Numba's annotations do not know.
intrinsic: Any = extending.intrinsic

_BYTES, _SHORTS, _INTS = (ir.VectorType(ir.IntType(bits), lanes) for bits, lanes in ((8, 32), (16, 16), (32, 32)))


class _Vector(types.Type):
    pass


_VECTOR = _Vector("Vector256")
register_model(_Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, _BYTES))


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


@intrinsic
def popcount(typing: Any, word: Any) -> Any:
    """The number of set bits in a plain integer."""
    return word(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@intrinsic
def zeros(typing: Any) -> Any:
    return _VECTOR(), lambda context, builder, signature, arguments: _BYTES(None)


def _address(context: Any, builder: Any, array: Any, arguments: Any, kind: Any) -> Any:
    data = context.make_array(array)(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), kind.as_pointer())


@intrinsic
def prefetch(typing: Any, array: Any, at: Any) -> Any:
    """Start to bring an element's cache line in. It is only a hint, so it may point past the array."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, array, arguments, ir.IntType(8))
        reading, second_level, data = (ir.IntType(32)(flag) for flag in (0, 2, 1))
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, reading, second_level, data)

    return types.void(array, types.intp), build


@intrinsic
def load(typing: Any, array: Any, at: Any) -> Any:
    """The 32 bytes from `at` elements into a C-contiguous array. Nothing checks the bounds."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, array, arguments, _BYTES), align=1)

    return (_VECTOR(array, types.intp), build) if array.layout == "C" else None


@intrinsic
def store(typing: Any, array: Any, at: Any, vector: Any) -> Any:
    """The reverse of `load`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, array, arguments, _BYTES), align=1)

    return types.void(array, types.intp, vector), build


@intrinsic
def count_bits(typing: Any, vector: Any) -> Any:
    """The number of set bits in each byte."""
    return vector(vector), lambda context, builder, _, arguments: _call(builder, "llvm.ctpop.v32i8", _BYTES, *arguments)


@intrinsic
def add_capped(typing: Any, first: Any, second: Any) -> Any:
    """Byte by byte, stopping at 255."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _call(builder, "llvm.uadd.sat.v32i8", _BYTES, *arguments)

    return first(first, second), build


@intrinsic
def total(typing: Any, vector: Any) -> Any:
    """The sum of the bytes."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        wide = builder.zext(arguments[0], _INTS)
        return builder.zext(_call(builder, "llvm.vector.reduce.add.v32i32", ir.IntType(32), wide), ir.IntType(64))

    return types.int64(vector), build


def _shifter(instruction: str) -> Any:
    @intrinsic
    def shift(typing: Any, vector: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            shorts = builder.bitcast(arguments[0], _SHORTS)
            return builder.bitcast(getattr(builder, instruction)(shorts, _SHORTS([1] * 16)), _BYTES)

        return vector(vector), build

    return shift


# Each 16-bit lane moves by one bit.
shift_up, shift_down = _shifter("shl"), _shifter("lshr")


def _define(symbol: Any, instruction: str, *operands: Any) -> None:
    @infer_global(symbol)
    class Typing(ConcreteTemplate):
        cases = (_VECTOR(*operands),)

    lower_builtin(symbol, *operands)(lambda context, builder, _, arguments: getattr(builder, instruction)(*arguments))


_define(operator.add, "add", _VECTOR, _VECTOR)
_define(operator.xor, "xor", _VECTOR, _VECTOR)
_define(operator.and_, "and_", _VECTOR, _VECTOR)
_define(operator.or_, "or_", _VECTOR, _VECTOR)
_define(operator.invert, "not_", _VECTOR)
