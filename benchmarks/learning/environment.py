"""The virtual environment that holds the peers, apart from this package's own."""

import subprocess
import sys
from pathlib import Path

import gymnasium

ROOT = Path(__file__).resolve().parents[2]
_ENVIRONMENT = ROOT / ".venv-peers"
_PACKAGES = ("torch==2.13.0", "stable-baselines3==2.9.2", "mushroom-rl==1.10.1")


def peers_python() -> Path:
    """Return its interpreter, installing the peers the first time."""
    python, ready = _ENVIRONMENT / "bin" / "python", _ENVIRONMENT / "installed"
    if not ready.exists():
        subprocess.run([sys.executable, "-m", "venv", _ENVIRONMENT], check=True)
        packages = (*_PACKAGES, f"gymnasium[mujoco]=={gymnasium.__version__}")
        subprocess.run([python, "-m", "pip", "install", "--quiet", *packages], check=True)
        ready.touch()
    return python
