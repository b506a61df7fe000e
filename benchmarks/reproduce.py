"""Time `nsl reproduce`, with its default 30 runs, from start to exit."""

import resource
import subprocess
import sys
import tempfile
import time

TARGET_SECONDS = 45.0
WORKERS = 2  # the target is for two cores, however many there are


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> int:
    """Print the time beside its target, and return 1 if that is missed."""
    with tempfile.TemporaryDirectory() as folder:
        command = ["-m", "nsl_ros", "reproduce", "--jobs", str(WORKERS), "--out", folder]
        started, cpu = time.perf_counter(), _children_cpu()
        subprocess.run([sys.executable, *command], check=True, stdout=subprocess.DEVNULL)
        seconds, cpu = time.perf_counter() - started, _children_cpu() - cpu
    met = seconds <= TARGET_SECONDS
    print(
        f"nsl reproduce on {WORKERS} workers: {seconds:.1f} s, {cpu:.1f} s of CPU "
        f"(target {TARGET_SECONDS:g} s: {'met' if met else 'MISSED'})"
    )
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
