"""Installs packages from conda-forge into a folder, where there is no micromamba: FOLDER SPEC..."""

import asyncio
import os
import sys

import rattler


async def create(folder: str, specs: list[str]) -> None:
    records = await rattler.solve(["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, folder, show_progress=False)


if __name__ == "__main__":
    # Python's shutdown is skipped: on a busy machine rattler's threads are still calling into it, and crash.
    try:
        asyncio.run(create(sys.argv[1], sys.argv[2:]))
    except Exception as error:
        print(f"cannot install {' '.join(sys.argv[2:])}: {error}", file=sys.stderr, flush=True)
        os._exit(1)
    os._exit(0)
