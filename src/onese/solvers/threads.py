"""Keep BLAS on one thread while a linear path is fitted.

NumPy and SciPy each bring a thread pool. On many small products the two fight over the cores, and a
fit takes several times longer than on one thread.
"""

import threading
from contextlib import ContextDecorator

import scipy.linalg  # noqa: F401  (its BLAS must be loaded before the pools are listed)
from threadpoolctl import ThreadpoolController


class _OneThread(ContextDecorator):
    # The limit is process-wide, so the first fit in sets it and the last one out lifts it.

    def __init__(self) -> None:
        self._pools = ThreadpoolController().select(user_api="blas")
        self._lock, self._inside = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._limit = self._pools.limit(limits=1)
            self._inside += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._limit.restore_original_limits()


one_thread = _OneThread()
