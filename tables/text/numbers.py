"""Numbers as Moses prints them: C's %g, which keeps six significant digits."""

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros
from numpy.typing import ArrayLike

from ldpt.runtime.bare_kernels import exact_kernel
from ldpt.runtime.kernels import Array, inline, kernel, store_word

MAX_NUMBER_BYTES = 16  # -1.23456789e-38
LEAST_SCORE = 1e-37  # computed scores stay above it: smaller Float32 values lose digits
_MOST_TENS = 60
_TENS = np.array([float(10**power) for power in range(_MOST_TENS + 1)])
_ZERO, _POINT, _MINUS, _PLUS, _E = b"0.-+e"
_THREE_DIGITS = np.frombuffer(b"%03d\0" * 1000 % (*range(1000),), "<u4").astype(np.int64)
_SIX_ZEROS = int.from_bytes(b"000000", "little")


def six_digits(values: ArrayLike) -> Array:
    """The Float32 values that a reader gets back after Moses has printed these."""
    exact = np.array(values, np.float64, order="C")
    rounded = np.empty(exact.shape, np.float32)
    _round_all(exact.reshape(-1), rounded.reshape(-1))
    return rounded


@kernel
def _round_all(values: Array, rounded: Array) -> None:
    for k in range(len(values)):
        rounded[k] = as_printed(values[k])


def rounded_decimals(values: Array, decimals: int) -> Array:
    """The float64 values, from 0 to 1, that a reader gets back after `%.Nf`, for N up to 9."""
    return _round_decimals(values.flatten(), decimals).reshape(values.shape)


@kernel
def _round_decimals(values: Array, decimals: int) -> Array:
    for k in range(len(values)):
        values[k] = _unscaled(_scaled(values[k], decimals), decimals)
    return values


@kernel
def as_printed(value: float) -> np.float32:
    """`six_digits` of one float64, for kernels."""
    size = abs(value)
    if not 1e-46 < size < 1e39 or (size < 1e6 and size == int(size)):
        return np.float32(value)
    shift = 5 - _exponent(size)
    rounded = _unscaled(_scaled(size, shift), shift)
    return np.float32(rounded if value > 0 else -rounded)


@inline
def _exponent(size: float) -> int:
    """floor(log10(size)), from the binary exponent and one comparison."""
    binary = (np.float64(size).view(np.int64) >> 52) - 1023
    power = ((binary * 1233) >> 12) + 1  # 1233 / 4096 is log10(2)
    below = size < _TENS[power] if power >= 0 else size * _TENS[-power] < 1.0
    return int(power - below)


@inline
def _scaled(size: float, shift: int) -> int:
    """size * 10**shift, rounded as printf does: by the exact product, and a true tie to even."""
    if shift < 0:
        return int(np.rint(size / _TENS[-shift]))
    product = size * _TENS[shift]
    nearest = np.rint(product)
    if abs(product - nearest) == 0.5:
        # Dekker's split gives the error of the product. A tie needs shift <= 9: few bits.
        spread = size * 134217729.0
        high = spread - (spread - size)
        error = (high * _TENS[shift] - product) + (size - high) * _TENS[shift]
        if error != 0:
            nearest = product + (0.5 if error > 0 else -0.5)
    return int(nearest)


@inline
def _unscaled(digits: int, shift: int) -> float:
    return digits / _TENS[shift] if shift >= 0 else digits * _TENS[-shift]


@exact_kernel
def put_number(buffer: Array, at: int, value: np.float32) -> int:
    """Print a finite Float32 at buffer[at], and return the end.

    It gets more than six digits only if six would read back as another Float32. Up to eight bytes
    past the end are overwritten.
    """
    size = abs(np.float64(value))
    if np.signbit(value):
        buffer[at] = _MINUS
        at += 1
    if size < 10 and size == int(size):
        buffer[at] = _ZERO + int(size)
        return at + 1

    exponent = _exponent(size)
    precision, digits = 5, 0
    while precision < 9:
        precision += 1
        digits = _scaled(size, precision - 1 - exponent)
        if np.float32(_unscaled(digits, precision - 1 - exponent)) == np.float32(size):
            break
    if digits >= _TENS[precision]:
        digits, exponent = digits // 10, exponent + 1
    if precision == 6 and exponent < 0:
        return _put_fraction(buffer, at, digits, -exponent)
    left, count = np.uint32(digits), precision
    while left % np.uint32(10) == 0:
        left, count = np.uint32(left // np.uint32(10)), count - 1

    if exponent < -4 or exponent >= precision:
        at = _put_digits(buffer, at, left, count, 1)
        buffer[at] = _E
        buffer[at + 1] = _MINUS if exponent < 0 else _PLUS
        buffer[at + 2] = _ZERO + abs(exponent) // 10
        buffer[at + 3] = _ZERO + abs(exponent) % 10
        return at + 4
    if exponent < 0:
        return _put_digits(buffer, at, left, count - exponent, 1)
    while count <= exponent:
        left, count = np.uint32(left * np.uint32(10)), count + 1
    return _put_digits(buffer, at, left, count, exponent + 1)


@inline
def _put_fraction(buffer: Array, at: int, digits: int, places: int) -> int:
    """Print six digits that start so many places after the point, without a loop over them."""
    six = _THREE_DIGITS[np.uint32(digits) // np.uint32(1000)]
    six |= _THREE_DIGITS[np.uint32(digits) % np.uint32(1000)] << 24
    count = (71 - leading_zeros(six ^ _SIX_ZEROS)) >> 3  # without the zeros at the end
    if places <= 4:
        store_word(buffer, at, _SIX_ZEROS << 16 | _POINT << 8 | _ZERO)
        store_word(buffer, at + 1 + places, six)
        return int(at + 1 + places + count)
    store_word(buffer, at, six >> 8 << 16 | _POINT << 8 | six & 0xFF)
    at += count + (count > 1)
    store_word(buffer, at, _THREE_DIGITS[np.uint64(places)] >> 8 << 16 | _MINUS << 8 | _E)
    return at + 4


@inline
def _put_digits(buffer: Array, at: int, digits: np.uint32, count: int, whole: int) -> int:
    """Print `count` digits, zeros in front, with a point after the first `whole` if more follow."""
    end = at + count + (count > whole)
    buffer[at + whole] = _POINT
    for place in range(count - 1, -1, -1):
        buffer[np.uint64(at + place + (place >= whole))] = _ZERO + digits % np.uint32(10)
        digits = np.uint32(digits // np.uint32(10))
    return end
