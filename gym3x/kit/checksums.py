"""Write and test the CRC-32 that ends each row of a byte array.

It is zlib's, but calling zlib once a row would cost more than all the rest of a small state.
"""

import zlib

import numpy as np

from gym3x.compiling.jit import helper, inlined
from gym3x.compiling.memory import array_at
from gym3x.kit.passes import compiled_pass
from gym3x.types_np import Array

CRC_BYTES = 4
_STRIDE = 16  # bytes taken at once
_ALL_BITS = 0xFFFFFFFF
_TABLE = np.array(
    [
        [zlib.crc32(bytes([byte]) + bytes(zeros), _ALL_BITS) ^ _ALL_BITS for byte in range(256)]
        for zeros in range(_STRIDE)
    ],
    np.uint32,
)
"""[later, byte]: what a byte adds to the remainder, when so many bytes come after it."""


@compiled_pass
def seal(index: int, rows: Array, header_size: int, header_crc: int) -> None:
    """End each row, all of which start with one header, with the CRC of its other bytes."""
    row = rows[index]
    crc = _crc(row[header_size:-CRC_BYTES], header_crc)
    for place in range(CRC_BYTES):
        row[place - CRC_BYTES] = crc >> 8 * place & 255


@compiled_pass
def check_seals(index: int, rows: Array, header: Array, header_crc: int) -> None:
    """Raise unless every row starts with this header, and ends as `seal` would have it."""
    row, differences = rows[index], np.uint8(0)
    for at in range(len(header)):
        differences = np.uint8(differences | row[at] ^ header[at])
    crc = _crc(row[len(header) : -CRC_BYTES], header_crc)
    for place in range(CRC_BYTES):
        differences = np.uint8(differences | row[place - CRC_BYTES] ^ crc >> 8 * place & 255)
    if differences:
        raise ValueError


@helper
def _crc(data: Array, before: int) -> int:
    """`zlib.crc32(data, before)`"""
    words = array_at(data.ctypes.data, len(data) // 8, np.int64)
    # The remainder is `head ^ tail`. Only `head` waits for the stride before, so they stay apart.
    head, tail = before ^ _ALL_BITS, 0
    for stride in range(len(data) // _STRIDE):
        low, high = words[np.uint64(2 * stride)], words[np.uint64(2 * stride + 1)]
        head, tail = _share(low ^ tail ^ head, 12), 0
        if low >> 32 | high:  # states are rich in zeros, which add nothing
            tail = _share(low >> 32, 8) ^ _share(high, 4) ^ _share(high >> 32, 0)
    remainder, rest = head ^ tail, len(data) % _STRIDE
    total = np.int64(remainder >> 8 * min(rest, 4))
    for at in range(rest):
        byte = np.int64(data[len(data) - rest + at]) ^ remainder >> 8 * min(at, 4) & 255
        total ^= np.int64(_TABLE[rest - 1 - at, byte])
    return int(total ^ _ALL_BITS)


@inlined
def _share(word: int, later: int) -> int:
    """What the low four bytes of a word add, when so many bytes come after them."""
    share = np.int64(0)
    for place in range(4):
        share ^= np.int64(_TABLE[later + 3 - place, word >> 8 * place & 255])
    return int(share)
