"""A loader that compiles for one shape of attention at a time."""

from exllamav3.util.jit import build


def make_cfg(q_len, n_q_heads, n_kv_heads, head_dim, kv_append_len, key_lo=0):
    return {"hd": head_dim} if q_len == kv_append_len and n_q_heads % n_kv_heads == 0 else None


def _compile(cfg, arch):
    return build(__file__, "qdec.hip", arch, f"-DHD={cfg['hd']}")
