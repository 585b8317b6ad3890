"""Calls libcoalcheck-python.so, whose functions src/python/requests.h lists."""

from __future__ import annotations

import ctypes
import functools
import json
import os
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

from coalcheck._command import built_file, offer_toolkit
from coalcheck._errors import BadInput, CannotMeasure

BAD_INPUT = 2


@functools.cache
def library() -> ctypes.CDLL:
    path = built_file("lib/coalcheck", "libcoalcheck-python.so")
    try:
        loaded = ctypes.CDLL(str(path))
    except OSError as error:
        raise CannotMeasure(f"{error}. In a checkout, build the target coalcheck-python") from None
    offer_toolkit()
    loaded.coalcheck_close.argtypes = [ctypes.c_void_p]
    return loaded


def _answer(code: int, text: str) -> str:
    if code != 0:
        raise (BadInput if code == BAD_INPUT else CannotMeasure)(text)
    return text


class Profiler:
    """The library's side of one block. Any thread may call it."""

    def __init__(self) -> None:
        self._handle = ctypes.c_void_p()
        self._lock = threading.Lock()
        self._pools: dict[int, ThreadPoolExecutor] = {}  # By process, as a fork leaves the thread behind.
        # At exit a daemon thread may still be in a launch.
        weakref.finalize(self, library().coalcheck_close, self._handle).atexit = False

    def call(self, function: str, /, **request: object) -> str:
        return _answer(*self._exchange(function, request))

    def call_slow(self, function: str, /, **request: object) -> str:
        """Python handles a signal only between its own instructions, so this waits for another thread."""
        pool = self._pools.setdefault(os.getpid(), ThreadPoolExecutor(1))
        reply = pool.submit(self._exchange, function, request)
        try:
            return _answer(*reply.result())
        finally:
            if not reply.done():
                library().coalcheck_interrupt(1)
                try:
                    reply.exception()
                finally:
                    library().coalcheck_interrupt(0)

    def release_thread(self) -> None:
        """Lets the thread of `call_slow` end. It is kept between calls, as starting one is slow."""
        self._pools.clear()

    def _exchange(self, function: str, request: dict[str, object]) -> tuple[int, str]:
        reply = ctypes.c_char_p()
        text = json.dumps(request, ensure_ascii=False).encode(errors="replace")
        with self._lock:
            code = library().coalcheck_call(
                ctypes.byref(self._handle), function.encode(), text, ctypes.byref(reply)
            )
            return code, (reply.value or b"").decode(errors="replace")
