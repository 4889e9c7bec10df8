"""Keys for whatever is cached or stored: equal for equal inputs, in any process."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass

import numpy as np


def key(*inputs: object) -> str:
    """A digest of values, never of how they are displayed.

    Parameters
    ----------
    inputs
        None, numbers, text, bytes, arrays and objects with a `key()` method; or lists, tuples, mappings and
        dataclasses of these.
    """
    digest = hashlib.blake2b(digest_size=16)
    for part in _parts(inputs):
        digest.update(b"%d:%b" % (len(part), part))
    return digest.hexdigest()


def _parts(value: object) -> Iterator[bytes]:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, int | float):
        yield ascii(int(value) if isinstance(value, float) and value.is_integer() else value).encode()
    elif isinstance(value, str):
        yield b"'" + value.encode(errors="surrogatepass")
    elif isinstance(value, bytes):
        yield b"b" + value
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype.str}{value.shape}".encode() + value.tobytes()
    elif isinstance(value, list | tuple):
        yield b"[%d" % len(value)
        for item in value:
            yield from _parts(item)
    elif isinstance(value, Mapping):
        yield from _parts(sorted(value.items(), key=lambda item: item[0]))
    elif callable(own := getattr(value, "key", None)):
        yield from _parts(own())
    elif is_dataclass(value):
        yield from _parts([type(value).__name__, *(getattr(value, field.name) for field in fields(value))])
    else:
        raise TypeError(f"a {type(value).__name__} has no key")
