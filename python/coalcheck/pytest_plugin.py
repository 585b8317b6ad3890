"""The pytest plugin, for a conftest.py that names it."""

from pytest_coalcheck import coalcheck_report, pytest_configure

__all__ = ["coalcheck_report", "pytest_configure"]
