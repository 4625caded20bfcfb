"""What Linux tells about memory. Every answer is read afresh, and amounts are in MiB."""

import os
from pathlib import Path

# For cgroup v2 and v1: the top folder, the limit, the use, and the key of the cache within that use.
CGROUPS = [
    ("sys/fs/cgroup", "memory.max", "memory.current", "inactive_file"),
    ("sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
]


def read(path: Path) -> str:
    try:
        return path.read_text(errors="replace")
    except OSError:
        return ""


def field(text: str, key: str) -> int | None:
    return next((int(words[1]) for words in map(str.split, text.splitlines()) if words[:1] == [key]), None)


def available(root: Path = Path("/")) -> float:
    """The least of what the machine and each cgroup around this process can still give."""
    kib = field(read(root / "proc/meminfo"), "MemAvailable:")
    amounts = [float("inf") if kib is None else kib / 1024]
    groups = {Path(line.partition(":/")[2]) for line in read(root / "proc/self/cgroup").splitlines()}
    for group in {Path()}.union(groups, *(group.parents for group in groups)):
        for top, limit_file, use_file, cache_key in CGROUPS:
            folder = root / top / group
            limit, use = read(folder / limit_file).strip(), read(folder / use_file).strip()
            if limit.isdigit() and use.isdigit():
                cache = field(read(folder / "memory.stat"), cache_key) or 0
                amounts.append((int(limit) - int(use) + cache) / 2**20)
    return min(amounts)


def kills() -> int:
    """How many processes the kernel has killed for memory."""
    return field(read(Path("/proc/vmstat")), "oom_kill") or 0


def process_trees(roots: list[int]) -> dict[int, dict[int, float]]:
    """For each root: the resident memory of it and of each of its descendants, by process."""
    children: dict[int, list[int]] = {}
    resident = {}
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        # The name before the bracket may hold spaces.
        fields = read(Path(f"/proc/{pid}/stat")).rpartition(")")[2].split()
        if fields:
            children.setdefault(int(fields[1]), []).append(pid)
            resident[pid] = int(fields[21]) * os.sysconf("SC_PAGE_SIZE") / 2**20
    trees = {}
    for root in roots:
        members = [root]
        for pid in members:
            members += children.get(pid, [])
        trees[root] = {pid: resident.get(pid, 0) for pid in members}
    return trees
