"""Run the benchmarks named on the command line, or the quick ones. Keep the machine idle."""

import os
import subprocess
import sys

QUICK = ("learner", "loop", "commands", "safety", "viewer", "reproduce")
SLOW = (
    "endurance",
    "trust",
    "rigs",
    "arm",
    "importing",
    "head_start",
    "verdict",
    "export",
    "learning",
    "learning.sarsa",
)

if __name__ == "__main__":
    chosen = (*QUICK, *SLOW) if sys.argv[1:] == ["all"] else sys.argv[1:] or QUICK
    if unknown := set(chosen) - {*QUICK, *SLOW}:
        sys.exit(f"no benchmark {unknown.pop()}; choose all, or among {', '.join(QUICK + SLOW)}")
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    failed = False
    for name in chosen:
        print(f"\n== {name}", flush=True)
        failed |= bool(subprocess.run([sys.executable, "-m", f"benchmarks.{name}"]).returncode)
    sys.exit(failed)
