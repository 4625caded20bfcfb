"""Writes `upscaler.safetensors`, an ESRGAN of one block whose weights are zeros, and `in.png` for it."""

import json
import struct
import zlib
from pathlib import Path

convolutions = {"conv_first": (64, 3), "conv_last": (3, 64)}
convolutions |= {f"conv_{name}": (64, 64) for name in ("body", "up1", "up2", "hr")}
for block in (1, 2, 3):
    convolutions |= {f"body.0.rdb{block}.conv{n + 1}": (32 if n < 4 else 64, 64 + 32 * n) for n in range(5)}

header, end = {}, 0
for name, (outputs, inputs) in convolutions.items():
    for part, shape, count in (("weight", [outputs, inputs, 3, 3], outputs * inputs * 9), ("bias", [outputs], outputs)):
        header[f"{name}.{part}"] = {"dtype": "F32", "shape": shape, "data_offsets": [end, end + 4 * count]}
        end += 4 * count
text = json.dumps(header).encode()
Path("upscaler.safetensors").write_bytes(struct.pack("<Q", len(text)) + text + bytes(end))


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


size = chunk(b"IHDR", struct.pack(">IIBBBBB", 16, 16, 8, 2, 0, 0, 0))
Path("in.png").write_bytes(b"\x89PNG\r\n\x1a\n" + size + chunk(b"IDAT", zlib.compress(bytes(16 * 49))) + chunk(b"IEND", b""))
