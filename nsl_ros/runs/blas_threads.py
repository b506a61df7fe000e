"""One thread for linear algebra in a program that has loaded numpy already.

More make these small products many times slower, and results depend on the machine. threadpoolctl
would do this, but rosdep cannot install it.
"""

import contextlib
import ctypes
import importlib
import itertools
import threading
from collections.abc import Callable, Iterator
from typing import Any

# numpy and scipy may each have an OpenBLAS of their own, and wheels rename its functions.
_LINKED = ("numpy.linalg._umath_linalg", "scipy.linalg._fblas")
_PREFIXES, _SUFFIXES = ("", "scipy_"), ("", "64_")

_lock = threading.Lock()
_users = 0
_before: list[tuple[Callable[[int], None], int]] = []


def _controls() -> Iterator[tuple[Any, Any]]:
    """Yield the functions that set and get each OpenBLAS's number of threads."""
    for module, prefix, suffix in itertools.product(_LINKED, _PREFIXES, _SUFFIXES):
        library = ctypes.CDLL(importlib.import_module(module).__file__)
        setter, getter = (f"{prefix}openblas_{verb}_num_threads{suffix}" for verb in ("set", "get"))
        if hasattr(library, setter):
            yield library[setter], library[getter]


@contextlib.contextmanager
def one_blas_thread() -> Iterator[None]:
    """The last of any calls that overlap gives the program its own numbers back."""
    global _users
    with _lock:
        if not _users:
            _before[:] = [(set_threads, get_threads()) for set_threads, get_threads in _controls()]
            for set_threads, _ in _before:
                set_threads(1)
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            for set_threads, count in () if _users else _before:
                set_threads(count)
