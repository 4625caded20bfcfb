"""make_pack.py FILE GPU: writes an uncompressed kernel pack with one byte of code."""

import struct
import sys
from pathlib import Path


def encode(value):
    """MessagePack, for small values only."""
    if isinstance(value, dict):
        return bytes([0x80 + len(value)]) + b"".join(encode(key) + encode(item) for key, item in value.items())
    if isinstance(value, list):
        return bytes([0x90 + len(value)]) + b"".join(map(encode, value))
    if isinstance(value, str):
        return bytes([0xA0 + len(value)]) + value.encode()
    return bytes([value])


path, gpu = Path(sys.argv[1]), sys.argv[2]
table = {
    "compression_scheme": "none",
    "blobs": [{"offset": 16, "size": 1}],
    "toc": {"library#0": {gpu: {"ordinal": 0, "original_size": 1}}},
}
path.parent.mkdir(parents=True, exist_ok=True)
path.write_bytes(struct.pack("<4sIQx", b"KPAK", 1, 17) + encode(table))
