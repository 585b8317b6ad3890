"""Finds the arrays whose addresses a kernel is given in a table, as a grouped product's are."""

from __future__ import annotations

import ctypes
import gc
import sys
from collections.abc import Iterator

from coalcheck._arrays import View, is_ndarray, view_of
from coalcheck._errors import Error

# The search goes through all of Python's objects, so only a short table of likely addresses starts one.
MOST_ENTRIES = 4096
ADDRESSES = range(2**22, 2**47)


def _addresses_in(view: View) -> list[int]:
    allocation = view.allocation
    if (
        view.type not in ("int64", "uint64")
        or not allocation.address
        or allocation.size_bytes > 8 * MOST_ENTRIES
    ):
        return []
    entries = list((ctypes.c_uint64 * (allocation.size_bytes // 8)).from_address(allocation.address))
    return entries if any(entry in ADDRESSES for entry in entries) else []


def _live_views() -> Iterator[View]:
    """Of every CPU tensor, and of the NumPy arrays that are in lists. The collector doesn't track arrays."""
    tensor = getattr(sys.modules.get("torch"), "Tensor", ())
    for each in gc.get_objects():
        if type(each) is list and each and type(each[0]).__module__ == "numpy":
            arrays = list(filter(is_ndarray, each))
        elif issubclass(type(each), tensor):
            arrays = [each]
        else:
            continue
        for array in arrays:
            try:
                yield view_of("", array)
            except (Error, RuntimeError):
                continue  # It is on a GPU, or has no plain storage.


def find_pointees(arguments: dict[str, View]) -> list[tuple[str, View]]:
    """Each is named by its entry in the table, as in "a_ptrs[2]"."""
    entries = {
        f"{name}[{index}]": address
        for name, view in arguments.items()
        for index, address in enumerate(_addresses_in(view))
        if address in ADDRESSES
    }
    if not entries:
        return []
    views = [view for view in _live_views() if view.allocation.address and view.allocation.writable]
    found = []
    for name, address in entries.items():
        holders = [
            view for view in views if 0 <= address - view.allocation.address < view.allocation.size_bytes
        ]
        if holders:
            found.append((name, max(holders, key=lambda view: view.allocation.size_bytes)))
    return found
