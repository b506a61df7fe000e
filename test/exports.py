"""Run exported policies as their users would: compiled by gcc, or under onnxruntime."""

import ctypes
import subprocess
import uuid
from pathlib import Path

import numpy as np

C99 = ("gcc", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-O2")


class Compiled:
    def __init__(self, header):
        source = Path(f"policy_{uuid.uuid4().hex}.c")  # a library's name is loaded only once
        source.write_text(
            f'#include "{header}"\nconst int sizes[] = {{NSL_ACTIONS, NSL_MEMORY}};\n'
        )
        built = source.with_suffix(".so").resolve()
        subprocess.run([*C99, "-shared", "-fPIC", source, "-o", built, "-lm"], check=True)
        self._library = ctypes.CDLL(str(built))
        self._actions, self.memory = (ctypes.c_int * 2).in_dll(self._library, "sizes")

    def start(self):
        memory = np.zeros(self.memory + 1, np.float32)

        def act(observation):
            arrays = np.array(observation, np.float32), memory, np.empty(self._actions, np.float32)
            self._library.nsl_policy(*(ctypes.c_void_p(array.ctypes.data) for array in arrays))
            return arrays[-1]

        return act


class Onnx:
    def __init__(self, path):
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(str(path), options)

    def start(self):
        ports = self.session.get_inputs()[1:]
        memory = {port.name: np.zeros((1, port.shape[1]), np.float32) for port in ports}

        def act(observation):
            inputs = {"observation": np.array([observation], np.float32), **memory}
            action, *rest = self.session.run(["action", *["next_memory"] * len(memory)], inputs)
            memory.update(zip(["memory"], rest, strict=False))
            return action[0]

        return act


def exported(folder):
    return Compiled(Path(folder, "export/policy.h")), Onnx(Path(folder, "export/policy.onnx"))


def returns(folder, policy, episodes):
    """In closed loop, from starts that no export has practised."""
    from nsl_ros import SavedRun
    from nsl_ros.runs.catalog import make_plant

    plant, totals = make_plant(SavedRun(folder).settings), np.zeros(episodes)
    for episode in range(episodes):
        state, act = plant.reset(np.random.default_rng([77, episode])), policy.start()
        for _ in range(plant.episode_steps):
            state, reward, outcome = plant.step(tuple(np.ravel(act(state)).tolist()))
            totals[episode] += reward
            if outcome:
                break
    plant.close()
    return totals


def share_kept(original, export):
    return 1 - (original.mean() - export.mean()) / abs(original.mean())
