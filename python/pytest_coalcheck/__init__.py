"""The `coalcheck_report` fixture. pytest finds this module through the wheel's entry point.

It lies outside the package, whose import attaches to CUDA. A test run that doesn't use it is left alone.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from coalcheck import Report


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "coalcheck(**keywords): for coalcheck.profile(), in the coalcheck_report fixture"
    )


@pytest.fixture
def coalcheck_report(request: pytest.FixtureRequest) -> Iterator[Report]:
    """The report on the test's launches so far. They run on the CPU, unless the marker has another `via`."""
    import coalcheck

    keywords = {"via": "cpu"}
    for marker in reversed(list(request.node.iter_markers("coalcheck"))):
        keywords.update(marker.kwargs)
    if "budget" not in keywords:
        keywords.setdefault("launches", "all")  # A gate passes no launch that wasn't counted.
    with coalcheck.profile(**keywords) as report:  # type: ignore[arg-type]
        yield report
