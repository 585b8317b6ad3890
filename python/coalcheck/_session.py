"""Describes kernels and launches to the library, whichever compiler they come from."""

from __future__ import annotations

import ctypes
import json
import operator
import sys
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from coalcheck._arrays import Allocation, View
from coalcheck._errors import BadInput
from coalcheck._native import Profiler
from coalcheck._pointer_tables import find_pointees


@dataclass(frozen=True)
class Gpu:
    name: str
    sm: int
    sms: int
    registers_per_sm: int
    shared_bytes_per_block: int


def pairs(settings: Iterable[tuple[str, object]]) -> list[tuple[str, object]]:
    """Named values, as the report can hold them."""
    return [
        (name, value if isinstance(value, int) and abs(value) < 2**63 else str(value))
        for name, value in settings
    ]


def _extent(what: str, sizes: Sequence[int]) -> list[int]:
    try:
        whole = [operator.index(size) for size in sizes]
    except TypeError:
        whole = []
    if not 1 <= len(whole) <= 3 or not all(0 <= size < 2**32 for size in whole):
        raise BadInput(f"a {what} takes one to three whole numbers that aren't negative, not {tuple(sizes)}")
    return whole + [1] * (3 - len(whole))


class Call:
    """One launch. Its arguments are added in the order of the PTX's parameters."""

    def __init__(
        self,
        kernel: int,
        grid: Sequence[int],
        block: Sequence[int],
        shared_bytes: int,
        cluster: Sequence[int] = (1,),
    ) -> None:
        self.request: dict[str, Any] = {
            "kernel": kernel,
            "grid": _extent("grid", grid),
            "block": _extent("block", block),
            "cluster": _extent("cluster", cluster),
            "shared_bytes": shared_bytes,
            "configuration": [],
            "allocations": [],
            "arrays": [],
            "arguments": [],
        }
        self._numbers: dict[int, int] = {}  # Of allocations, by identity.
        self._copies: list[tuple[int, Allocation, ctypes.Array[ctypes.c_char]]] = []
        self._scratch: list[object] = []
        self._views: dict[str, View] = {}

    def add_integer(self, name: str, value: int) -> None:
        signed = (operator.index(value) + 2**63) % 2**64 - 2**63
        self.request["arguments"].append({"name": name, "integer": signed, "bytes": [], "pointers": []})

    def add_bytes(
        self, name: str, data: bytes, views: Iterable[tuple[int, str, View]] = (), **more: object
    ) -> None:
        """Each of `views` is the byte of `data` where a pointer goes, and its array with that one's name."""
        pointers = [(at, self._add_array(array, view), view.offset_bytes) for at, array, view in views]
        self.request["arguments"].append({"name": name, "bytes": list(data), "pointers": pointers, **more})

    def add_pointer(self, name: str, view: View) -> None:
        self.add_bytes(name, bytes(8), [(0, name, view)])

    def add_scratch(self, name: str, size_bytes: int) -> None:
        """A pointer to memory that only the kernel uses, or a null one."""
        if size_bytes == 0:
            return self.add_bytes(name, bytes(8))
        self._scratch.append(memory := ctypes.create_string_buffer(size_bytes))
        address = ctypes.addressof(memory)
        self.add_pointer(
            name, View(Allocation(address, size_bytes, address), 0, (size_bytes,), (1,), "uint8", 1)
        )

    def add_pointees(self) -> None:
        """After the last argument: the arrays that the kernel finds through tables of addresses."""
        for name, view in find_pointees(self._views):
            known = self._numbers.get(view.allocation.identity)
            number = self._add_array(name, view) if known is None else known
            self.request["allocations"][number]["by_host_address"] = True

    def check_read_only(self) -> None:
        for number, allocation, copy in self._copies:
            if copy.raw != ctypes.string_at(allocation.address, allocation.size_bytes):
                name = self.request["allocations"][number]["name"]
                raise BadInput(f"the kernel writes to '{name}', which is read-only")

    def _add_array(self, name: str, view: View) -> int:
        number = self._add_allocation(name, view.allocation)
        self._views[name] = view
        facts = {key: value for key, value in vars(view).items() if key != "allocation"}
        self.request["arrays"].append({"name": name, "allocation": number, **facts})
        return number

    def _add_allocation(self, name: str, allocation: Allocation) -> int:
        allocations = self.request["allocations"]
        number = self._numbers.get(allocation.identity) if allocation.size_bytes else None
        if number is not None:
            allocations[number]["name"] += f"/{name}"
            allocations[number]["size_bytes"] = max(allocations[number]["size_bytes"], allocation.size_bytes)
            return number
        number = len(allocations)
        address = allocation.address
        if allocation.size_bytes == 0:
            # An empty tensor has no address, but that doesn't make it a meta tensor.
            address = id(self)
        else:
            self._numbers[allocation.identity] = number
        if not allocation.writable:
            # Writing to a mapped file or to bytes would crash Python, or corrupt it.
            copy = ctypes.create_string_buffer(
                ctypes.string_at(address, allocation.size_bytes), allocation.size_bytes
            )
            self._copies.append((number, allocation, copy))
            address = ctypes.addressof(copy)
        allocations.append(
            {"name": name, "size_bytes": allocation.size_bytes, "address": address, "by_host_address": False}
        )
        return number


class Session:
    def __init__(self, **settings: object) -> None:
        self.profiler = Profiler()
        self.gpu = Gpu(**json.loads(self.profiler.call("open", **settings)))
        self.kernels: dict[Hashable, int] = {}  # The numbers that `load` gave, under the fronts' own keys.

    def load(self, key: Hashable, **kernel: object) -> None:
        self.kernels[key] = int(self.profiler.call("load", **kernel))

    def launch(self, call: Call) -> None:
        sys.stdout.write(self.profiler.call_slow("launch", **call.request))
        call.check_read_only()

    def estimate(self, call: Call) -> tuple[int, float]:
        """The number by which a tuning names the estimate, and its time in nanoseconds. No array changes."""
        reply = json.loads(self.profiler.call_slow("try", **call.request))
        return reply["estimate"], reply["ns"]
