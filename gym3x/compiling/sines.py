"""`math.sin` and `math.cos` as plain arithmetic, which merges into a game's step.

The C library's cost more than all the rest of a small game. These are within two units in the last
place of theirs, and are the same on every processor and GPU.
"""

import math

from gym3x.compiling.jit import inlined

# A quarter turn as a sum. The first two have 33 bits, so that their multiples are exact.
_QUARTER_TURN = 1.5707963267341256, 6.077100506303966e-11, 2.0222662487959506e-21
_LARGEST = 1e5
# Taylor's coefficients after the first, highest power first.
_SINE = tuple((-1) ** n / math.factorial(2 * n + 1) for n in range(8, 0, -1))
_COSINE = tuple((-1) ** n / math.factorial(2 * n) for n in range(8, 0, -1))


@inlined
def _sine(angle: float, more_quarters: int) -> float:
    quarters, rest = 0, angle
    if abs(angle) > math.pi / 4:
        quarters = int(math.floor(angle * (2 / math.pi) + 0.5))  # noqa: RUF046  (a float on a GPU)
        for part in _QUARTER_TURN:
            rest -= quarters * part
    sine = rest + rest * _series(_SINE, rest * rest)
    cosine = 1.0 + _series(_COSINE, rest * rest)
    quarters += more_quarters
    size = cosine if quarters & 1 else sine
    return -size if quarters & 2 else size


@inlined
def _series(c: tuple[float, ...], x: float) -> float:
    """In pairs, which the processor can work out side by side."""
    x2 = x * x
    high = (c[0] * x + c[1]) * x2 + (c[2] * x + c[3])
    return (high * (x2 * x2) + (c[4] * x + c[5]) * x2 + c[6] * x + c[7]) * x


@inlined
def sin(angle: float) -> float:
    return _sine(float(angle), 0) if abs(angle) < _LARGEST else math.sin(angle)


@inlined
def cos(angle: float) -> float:
    return _sine(float(angle), 1) if abs(angle) < _LARGEST else math.cos(angle)
