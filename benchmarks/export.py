"""Exported policies beside `load_policy`: the return that they keep, their size, and a step's time.

Give tasks to train, or run folders. The default is every shipped task.
"""

import argparse
import subprocess
import time
from pathlib import Path

from benchmarks.harness import ROOT, scratch  # isort: skip (it makes test/ importable)

import numpy as np
from exports import C99, exported, returns, share_kept

import nsl_ros
from nsl_ros.exporting.export import export

_TIMER = """
#include <stdio.h>
#include <time.h>
#include "export/policy.h"
static float states[1000][NSL_OBSERVATIONS], memory[NSL_MEMORY + 1], action[NSL_ACTIONS];
int main(void) {
    size_t count = fread(states, sizeof states[0], 1000, stdin);
    volatile float used = 0;
    clock_t start = clock();
    for (int step = 0; step < 50000; step++) {
        nsl_policy(states[step % count], memory, action);
        for (int i = 0; i < NSL_ACTIONS; i++) used += action[i];
    }
    printf("%g", 1e6 * (clock() - start) / CLOCKS_PER_SEC / 50000);
}
"""


def c_microseconds(folder, states):
    Path("timer.c").write_text(_TIMER)
    subprocess.run([*C99, "-I", folder, "timer.c", "-o", "timer", "-lm"], check=True)
    return float(subprocess.check_output("./timer", input=states.astype(np.float32).tobytes()))


def microseconds(policy, states):
    act, start = policy.start(), time.process_time()
    for state in states:
        act(state)
    return 1e6 * (time.process_time() - start) / len(states)


def measure(task, episodes):
    folder = task if task.is_dir() else nsl_ros.train(str(task), progress=False).folder
    start, news = time.process_time(), []
    export(Path(folder), ["c", "onnx"], Path(folder, "export"), tell=news.append)
    seconds = time.process_time() - start
    policy, (compiled, onnx) = nsl_ros.load_policy(folder), exported(folder)
    original = returns(folder, policy, episodes)
    kept = [share_kept(original, returns(folder, each, episodes)) for each in (compiled, onnx)]
    states = nsl_ros.SavedRun(folder).transitions()["state"][-1000:]
    print(
        f"{task.name}: {'imitated' if 'imitation' in news[-1] else 'exact'} in {seconds:.0f} s; "
        f"of {original.mean():.4g}, C keeps {kept[0]:.1%} and ONNX {kept[1]:.1%} (target 98%); "
        f"{Path(folder, 'export/policy.h').stat().st_size / 1024:.0f} KiB (target 256); "
        f"a step takes {c_microseconds(folder, states):.2f} µs in C (target 20), "
        f"{microseconds(onnx, states):.0f} in onnxruntime, "
        f"{microseconds(policy, states):.0f} by load_policy",
        flush=True,
    )


def main():
    shipped = sorted(Path(path.stem) for path in (ROOT / "config").glob("*.yaml"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", type=Path, default=shipped)
    parser.add_argument("--episodes", type=int, default=30)
    arguments = parser.parse_args()
    for task in [each.resolve() if each.exists() else each for each in arguments.tasks]:
        with scratch():
            try:
                measure(task, arguments.episodes)
            except nsl_ros.NslError as error:
                print(f"{task.name}: {error}", flush=True)


if __name__ == "__main__":
    main()
