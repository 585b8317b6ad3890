"""What the benchmarks share."""

import statistics
import subprocess
import sys
import time


def timed(command: list[str], runs: int) -> tuple[float, str]:
    """The median wall time in seconds, and the last run's output."""
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        seconds.append(time.perf_counter() - start)
        if done.returncode:
            sys.exit(f"{command[0]} failed: {done.stderr or done.stdout}")
    return statistics.median(seconds), done.stdout


def timed_in_turns(commands: list[list[str]], runs: int) -> list[float]:
    """Each command's median. They take turns, so that a change in the host's load affects all alike."""
    rounds = [[timed(command, 1)[0] for command in commands] for _ in range(runs)]
    return [statistics.median(seconds) for seconds in zip(*rounds, strict=True)]
