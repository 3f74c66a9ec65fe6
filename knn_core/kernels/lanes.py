"""Arithmetic on many numbers at once, for kernels.

A `Lanes` value holds 64 numbers of 32 bits, or 16 of 64 bits. The usual operators work lane by lane, and a plain number
beside them stands for every lane. LLVM maps them to whatever vector registers the processor has.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import alloca_once_value, for_range, get_or_insert_function
from numba.core.registry import cpu_target
from numba.extending import lower_builtin, models, register_model, type_callable

from knn_core.base.jit import step

_FEATURES = cpu_target.target_context.codegen().magic_tuple()[2]  # of the processor that numba compiles for
AVX_2, AVX_512 = "+avx2" in _FEATURES, "+avx512bw" in _FEATURES
SINGLES, DOUBLES = 64, 16
# The lanes of which four running sums fit in the processor's registers. Wider sums would go to memory at every step.
STRIP = SINGLES if AVX_512 else 16


class Lanes(types.Type):
    def __init__(self, number: Any, width: int = 0, mask: bool = False) -> None:
        self.number, self.mask = number, mask
        self.width = width or (SINGLES if number.bitwidth == 32 else DOUBLES)
        super().__init__(f"Lanes({number}, {self.width}, {mask})")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = ir.IntType(1) if lanes.mask else manager.lookup(lanes.number).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.width))


def _define(result: Callable[..., Any], emit: Callable[..., Any], arity: int, *names: Any) -> Any:
    """Teach numba a function or operator: the type of its `result`, and how to `emit` its instructions."""

    def function(*_: Any) -> None:
        raise TypeError("Lanes exist only inside kernels.")

    typers: list[Any] = [
        lambda a: result(a),
        lambda a, b: result(a, b),
        lambda a, b, c: result(a, b, c),
        lambda a, b, c, d: result(a, b, c, d),
    ]
    for name in names or [function]:
        type_callable(name)(lambda _: typers[arity - 1])
        for lanes_at in range(arity) if names else [None]:
            lower_builtin(name, *(Lanes if i == lanes_at else types.Any for i in range(arity)))(emit)
        if names and arity == 2:
            lower_builtin(name, Lanes, Lanes)(emit)
    return function


def _lanewise(emit: Callable[..., Any], arity: int, *names: Any, gives: Any = None) -> Any:
    """A function of lanes. It gives lanes of numbers, unless `gives` maps their type to another."""

    def numbers(kinds: Any) -> Lanes | None:
        return next((Lanes(kind.number, kind.width) for kind in kinds if isinstance(kind, Lanes)), None)

    def result(*kinds: Any) -> Any:
        return (lanes := numbers(kinds)) and (gives(lanes) if gives else lanes)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes, given = numbers(signature.args), zip(values, signature.args, strict=True)
        return emit(builder, *(_spread(context, builder, value, kind, lanes) for value, kind in given))

    return _define(result, lower, arity, *names)


def _spread(context: Any, builder: Any, value: Any, kind: Any, lanes: Any) -> Any:
    if isinstance(kind, Lanes):
        return value
    vector, index = context.get_value_type(lanes), ir.IntType(32)
    first = builder.insert_element(vector(ir.Undefined), context.cast(builder, value, kind, lanes.number), index(0))
    return builder.shuffle_vector(first, first, ir.VectorType(index, lanes.width)(None))


def _intrinsic(builder: Any, name: str, *values: Any, gives: Any = None, flags: Any = ()) -> Any:
    kind = values[0].type
    suffix = f"v{kind.count}{kind.element.intrinsic_name}" if isinstance(kind, ir.VectorType) else kind.intrinsic_name
    signature = ir.FunctionType(gives or kind, [value.type for value in values])
    return builder.call(
        get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}"), values, fastmath=flags
    )


def _address(context: Any, builder: Any, signature: Any, values: Any, width: int = 0) -> Any:
    array = signature.args[0]
    offset = context.cast(builder, values[1], signature.args[1], types.intp)
    start = builder.gep(context.make_array(array)(context, builder, values[0]).data, [offset])
    return builder.bitcast(start, context.get_value_type(Lanes(array.dtype, width)).as_pointer())


def _store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    lanes = _spread(context, builder, values[2], signature.args[2], Lanes(signature.args[0].dtype))
    builder.store(lanes, _address(context, builder, signature, values, lanes.type.count), align=4)
    return context.get_dummy_value()


def _load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(_address(context, builder, signature, values, signature.return_type.width), align=4)


def _fill(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _spread(context, builder, values[0], signature.args[0], signature.return_type)


def _pack(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Where the processor has no instruction for it, LLVM would branch on each lane. A step for each bit is quicker."""
    lanes, chosen = values[2:]
    pointer, count = lanes.type.element.as_pointer(), builder.ctpop(chosen)
    start = builder.bitcast(_address(context, builder, signature, values), pointer)
    if AVX_512:
        mask = builder.bitcast(chosen, ir.VectorType(ir.IntType(1), SINGLES))
        _intrinsic(builder, "masked.compressstore", lanes, start, mask, gives=ir.VoidType())
        return count
    source, waiting = builder.bitcast(alloca_once_value(builder, lanes), pointer), alloca_once_value(builder, chosen)
    with for_range(builder, count) as loop:
        left = builder.load(waiting)
        number = builder.load(builder.gep(source, [builder.cttz(left, ir.IntType(1)(1))]))
        builder.store(number, builder.gep(start, [loop.index]))
        builder.store(builder.and_(left, builder.sub(left, left.type(1))), waiting)
    return count


def _prefetch(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address = builder.bitcast(_address(context, builder, signature, values), ir.IntType(8).as_pointer())
    arguments = [address, *map(ir.IntType(32), (0, 3, 1))]  # to read, into the nearest cache, as data
    kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
    builder.call(get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), arguments)
    return context.get_dummy_value()


def _having(builder: Any, flags: Any, flag: Any) -> Any:
    return _bits(builder, builder.icmp_unsigned("!=", builder.and_(flags, flag), flags.type(None)))


def _bits(builder: Any, mask: Any) -> Any:
    return builder.zext(builder.bitcast(mask, ir.IntType(mask.type.count)), ir.IntType(64))


def _power(builder: Any, base: Any, exponent: Any) -> Any:
    """base ** exponent as 2 ** (exponent * log2(base)), by two series. Its relative error is about 1e-13 in float64
    and 1e-5 in float32. A base or result too small for the type gives 0."""
    vector, double = base.type, base.type.count == DOUBLES
    size, fraction, bias, terms = (64, 52, 1023, 9) if double else (32, 23, 127, 3)
    whole = ir.VectorType(ir.IntType(size), vector.count)

    def polynomial(x: Any, coefficients: list[float]) -> Any:
        total = vector(coefficients[-1])
        for coefficient in coefficients[-2::-1]:
            total = builder.fadd(builder.fmul(total, x, flags=_FUSE), vector(coefficient), flags=_FUSE)
        return total

    # base = 2 ** octave * m, with m between √½ and √2; log(m) = 2 atanh((m - 1) / (m + 1))
    raw = builder.bitcast(base, whole)
    octave = builder.ashr(builder.sub(raw, builder.bitcast(vector(math.sqrt(0.5)), whole)), whole(fraction))
    m = builder.bitcast(builder.sub(raw, builder.shl(octave, whole(fraction))), vector)
    z = builder.fdiv(builder.fsub(m, vector(1.0)), builder.fadd(m, vector(1.0)))
    series = polynomial(builder.fmul(z, z), [2 / math.log(2) / (2 * i + 1) for i in range(terms)])
    log = builder.fmul(exponent, builder.fadd(builder.sitofp(octave, vector), builder.fmul(z, series)))
    rounded = _intrinsic(builder, "rint", log)
    rest = polynomial(builder.fsub(log, rounded), [math.log(2) ** i / math.factorial(i) for i in range(terms + 4)])
    scale = builder.shl(builder.add(builder.fptosi(rounded, whole), whole(bias)), whole(fraction))
    result = builder.fmul(rest, builder.bitcast(scale, vector))
    result = builder.select(builder.fcmp_ordered("<", log, vector(float(bias))), result, vector(math.inf))
    result = builder.select(builder.fcmp_ordered(">", log, vector(2.0 - bias)), result, vector(0.0))
    return builder.select(builder.fcmp_ordered(">", base, vector(2.0 ** (1 - bias))), result, vector(0.0))


def _add_byte_products(builder: Any, sums: Any, unsigned: Any, signed: Any) -> Any:
    halves = ir.VectorType(ir.IntType(16), 2 * sums.type.count)
    a, b, eight = builder.bitcast(unsigned, halves), builder.bitcast(signed, halves), halves(8)
    if AVX_2:
        products = _multiply_bytes(builder, a, b)
    else:
        low = builder.mul(builder.and_(a, halves(255)), builder.ashr(builder.shl(b, eight), eight))
        products = builder.add(low, builder.mul(builder.lshr(a, eight), builder.ashr(b, eight)))
    return builder.bitcast(builder.add(builder.bitcast(sums, halves), products), sums.type)


def _multiply_bytes(builder: Any, a: Any, b: Any) -> Any:
    """The same by one instruction for each register, which LLVM does not find by itself."""
    name, width = ("avx512.pmaddubs.w.512", 32) if AVX_512 else ("avx2.pmadd.ub.sw", 16)
    octets, halves = ir.VectorType(ir.IntType(8), 2 * width), ir.VectorType(ir.IntType(16), width)
    multiply = get_or_insert_function(builder.module, ir.FunctionType(halves, [octets] * 2), f"llvm.x86.{name}")

    def take(first: Any, second: Any, start: int, count: int) -> Any:
        places = ir.VectorType(ir.IntType(32), count)(list(range(start, start + count)))
        return builder.shuffle_vector(first, second, places)

    parts = [
        builder.call(multiply, [builder.bitcast(take(each, each, start, width), octets) for each in (a, b)])
        for start in range(0, a.type.count, width)
    ]
    while len(parts) > 1:
        parts = [take(parts[at], parts[at + 1], 0, 2 * parts[0].type.count) for at in range(0, len(parts), 2)]
    return parts[0]


def _add_products(builder: Any, sums: Any, a: Any, b: Any) -> Any:
    """LLVM knows this pattern, and makes one instruction of it where the processor has one."""
    count = 2 * sums.type.count
    halves, wholes = (ir.VectorType(ir.IntType(size), count) for size in (16, 32))
    products = builder.mul(*(builder.sext(builder.bitcast(lanes, halves), wholes) for lanes in (a, b)))
    even, odd = (builder.shuffle_vector(products, products, sums.type(list(range(i, count, 2)))) for i in (0, 1))
    return builder.add(sums, builder.add(even, odd))


def _as_singles(builder: Any, wholes: Any) -> Any:
    return builder.sitofp(wholes, ir.VectorType(ir.FloatType(), wholes.type.count))


def _mask(lanes: Lanes) -> Lanes:
    return Lanes(lanes.number, lanes.width, mask=True)


def _reduction(name: str) -> Any:
    def emit(builder: Any, a: Any) -> Any:
        return _intrinsic(builder, f"vector.reduce.{name}", a, gives=a.type.element, flags=("nnan", "nsz"))

    return _lanewise(emit, 1, gives=lambda lanes: lanes.number)


_FUSE = ("contract",)  # a * b + c may be one instruction
for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _both = getattr(operator, _name), getattr(operator, "i" + _name)
    _lanewise(lambda builder, a, b, name=_instruction: getattr(builder, name)(a, b, flags=_FUSE), 2, *_both)
for _name, _sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">="}.items():
    _lanewise(
        lambda builder, a, b, sign=_sign: builder.fcmp_ordered(sign, a, b), 2, getattr(operator, _name), gives=_mask
    )
_lanewise(lambda builder, a: _intrinsic(builder, "fabs", a), 1, abs)

# load(array, offset) and store(array, offset, lanes) count in numbers from the start of a C-ordered array, unchecked.
load = _define(lambda array, _: Lanes(array.dtype), _load, 2)
store = _define(lambda *_: types.none, _store, 3)
prefetch = _define(lambda *_: types.none, _prefetch, 2)  # asks memory for a number that will be needed soon
# pack(array, offset, lanes, bits) stores those of 64 lanes that have a bit, side by side, and gives their number.
pack = _define(lambda *_: types.int64, _pack, 4)
# fill(number) has that number in every lane.
fill = _define(Lanes, _fill, 1)
# The same for only STRIP lanes.
load_strip = _define(lambda array, _: Lanes(array.dtype, STRIP), _load, 2)
fill_strip = _define(lambda number: Lanes(number, STRIP), _fill, 1)

where = _lanewise(lambda builder, mask, a, b: builder.select(mask, a, b), 3)
lesser = _lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b), 2)
greater = _lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b), 2)
root = _lanewise(lambda builder, a: _intrinsic(builder, "sqrt", a), 1)
power = _lanewise(_power, 2)
smallest, largest = _reduction("fmin"), _reduction("fmax")

# add_byte_products(sums, a, b) multiplies the unsigned bytes of a by the signed ones of b, and adds each pair of
# products to the int16 in their place in the sums, which wraps around. A pair must fit in an int16 by itself.
add_byte_products = _lanewise(_add_byte_products, 3)
# add_products(sums, a, b) reads each int32 of a and b as a pair of int16, and adds their two products to its lane.
add_products = _lanewise(_add_products, 3)
# For int32 lanes: the same numbers as float32, and their sum.
as_singles = _lanewise(_as_singles, 1, gives=lambda lanes: Lanes(types.float32, lanes.width))
summed = _lanewise(
    lambda builder, a: _intrinsic(builder, "vector.reduce.add", a, gives=a.type.element), 1, gives=lambda a: a.number
)

# bits(comparison) is an integer with bit i set where lane i is true; having(flags, flag) where it has the flag.
bits = _lanewise(_bits, 1, gives=lambda _: types.int64)
having = _lanewise(_having, 2, gives=lambda _: types.int64)
count_bits = _define(lambda _: types.int64, lambda _, builder, __, values: builder.ctpop(values[0]), 1)
lowest_bit = _define(lambda _: types.int64, lambda _, builder, __, values: builder.cttz(values[0], ir.IntType(1)(0)), 1)


@step
def first_bits(count: int) -> int:
    """A bit for each of the first `count` lanes."""
    return -1 if count >= SINGLES else (1 << count) - 1


def aligned(size: int, dtype: type) -> np.ndarray:
    """An empty array that starts on a cache line, so that no load of lanes straddles two."""
    spare: np.ndarray = np.empty(size + 32, dtype)
    return spare[-spare.ctypes.data % 64 // spare.itemsize :][:size]
