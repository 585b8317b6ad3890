"""Lets triton.autotune choose by estimated time, and keeps its choices from any real GPU."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable
from typing import Any

from coalcheck._errors import Error
from coalcheck._hooks import replaced
from coalcheck._session import Call, Session, pairs


def _parameters(config: Any) -> list[tuple[str, object]]:
    options = {"num_warps": config.num_warps, "num_stages": config.num_stages}
    if config.num_ctas != 1:
        options["num_ctas"] = config.num_ctas
    if config.maxnreg is not None:
        options["maxnreg"] = config.maxnreg
    return pairs({**config.kwargs, **options}.items())


class Tuning:
    """Every launch passes through `launch`, which knows whether it is only an autotuner's trial."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._choices: dict[object, dict[object, object]] = {}  # In place of each autotuner's own cache.
        self.lock = threading.RLock()
        self._tuner: Any = None  # The one that is running.
        self._trial: dict[str, Any] | None = None

    def launch(self, call: Call) -> None:
        with self.lock:
            if self._trial is not None:
                self._trial["estimate"], self._trial["ns"] = self._session.estimate(call)
                return
            if self._tuner is not None and len(self._tuner.configs) > 1:
                call.request["configuration"] = _parameters(self._tuner.best_config)
            self._session.launch(call)

    def run(self, tuner: Any, run: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        trials: dict[Any, dict[str, Any]] = {}

        def bench(*args: Any, config: Any, **meta: Any) -> Any:
            trial = trials[config] = {"parameters": _parameters(config), "failure": "", "ns": math.inf}
            with (
                replaced(self, _trial=trial),
                replaced(tuner, do_bench=lambda call, **_: self._time(call, trial)),
            ):
                return type(tuner)._bench(tuner, *args, config=config, **meta)

        choices = self._choices.setdefault(tuner, {})
        with (
            self.lock,
            replaced(self, _tuner=tuner),
            replaced(tuner, cache=choices, cache_results=False, _bench=bench),
        ):
            kernel = run(tuner, *args, **kwargs)
        if trials:
            given = {**dict(zip(tuner.arg_names, args)), **kwargs}
            self._session.profiler.call(
                "tuned",
                kernel=tuner.base_fn.__name__,
                key=pairs((name, given[name]) for name in tuner.keys if name in given),
                configurations=[
                    {**trial, "ns": None, "chosen": config is tuner.best_config}
                    for config, trial in trials.items()
                ],
            )
        return kernel

    @staticmethod
    def _time(call: Callable[[], None], trial: dict[str, Any]) -> list[float]:
        """The quantiles of its time, in milliseconds. Triton decides which of its own errors are fatal."""
        try:
            call()
        except Exception as error:
            trial["failure"] = str(error).strip().partition("\n")[0].partition(". ")[0]
            if not isinstance(error, Error):
                raise
        return [trial["ns"] / 1e6] * 3
