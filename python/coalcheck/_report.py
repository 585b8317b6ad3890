"""The report of a block. The library judges and words all of it."""

from __future__ import annotations

import html
import json
import math
import numbers
import os
import sys
from typing import Any

from coalcheck._errors import BadInput
from coalcheck._native import Profiler
from coalcheck._results import Finding, Result, to_result


def text(name: str, value: object) -> str:
    if not isinstance(value, (str, os.PathLike)):
        raise BadInput(f"{name} takes a string, not {value!r}")
    return os.fspath(value)


def whole_number(name: str, value: object, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not least <= int(value) < 2**63:
        raise BadInput(f"{name} takes a whole number from {least}, not {value!r}")
    return int(value)


def number_within(name: str, value: float | None, least: float, most: float) -> float | None:
    if value is None:
        return None
    if (
        isinstance(value, bool)
        or not isinstance(value, numbers.Real)
        or math.isnan(value)
        or not least <= value <= most
    ):
        raise BadInput(f"{name} takes a number from {least} to {most}, not {value!r}")
    return float(value)


class Report:
    """On the launches of a `profile()` block. Within the block, it is on those so far."""

    def __init__(self, profiler: Profiler) -> None:
        self._profiler = profiler

    def to_text(self, *, top: int | None = None, verbose: bool = False) -> str:
        """As the command prints it, with --top and --verbose."""
        return self._render("text", None if top is None else whole_number("top", top, 1), bool(verbose))

    def to_html(self) -> str:
        """A whole page, which needs no network."""
        return self._render("html")

    def to_dict(self) -> dict[str, Any]:
        """The JSON report. Saved with json.dump, it serves `coalcheck report` and `coalcheck diff`."""
        report: dict[str, Any] = json.loads(self._render("json"))
        if tunings := json.loads(self._render("autotune")):
            report["autotune"] = tunings
        return report

    @property
    def results(self) -> list[Result]:
        return [to_result(result) for result in self.to_dict()["results"]]

    @property
    def findings(self) -> list[Finding]:
        """Those of each result in turn."""
        return [finding for result in self.results for finding in result.findings]

    def check(
        self,
        *,
        fail_slowdown: float | None = None,
        fail_above: float | None = None,
        accept_unjudged: str | None = None,
    ) -> None:
        """Raises an AssertionError with the findings, where the flags of these names would give exit code 1.

        With neither limit, no excess is allowed. A block in which nothing was counted never passes.
        """
        __tracebackhide__ = True  # pytest then shows the test's own line.
        reasons = self._profiler.call(
            "check",
            fail_slowdown=number_within("fail_slowdown", fail_slowdown, 1, 1_000_000),
            fail_above=number_within("fail_above", fail_above, 0, 100),
            accept_unjudged=None if accept_unjudged is None else text("accept_unjudged", accept_unjudged),
        )
        if reasons:
            raise AssertionError(f"{reasons}\n{self.to_text(top=10)}")

    def __str__(self) -> str:
        return self.to_text().rstrip("\n")

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        # The frame keeps the page's styles and scripts apart from the notebook's.
        style = "width: 100%; height: 720px; border: 0; resize: vertical"
        page = html.escape(self.to_html())
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'

    def _render(self, form: str, top: int | None = None, verbose: bool = False) -> str:
        command = ["python", *sys.argv]
        return self._profiler.call("render", format=form, top=top, verbose=verbose, command=command)
