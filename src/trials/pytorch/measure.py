"""Times changes to a step of a PyTorch program that has ended: measure.py TORCH JOB ANSWERS.

It runs in the program's own Python, and needs nothing but PyTorch. Each line of ANSWERS is a JSON object, so
that what was measured survives a crash or the deadline.
"""

from __future__ import annotations

import gc
import json
import os
import signal
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

# A change isn't tried unless the calls that it is aimed at take this share of the time.
LEAST_SHARE = 0.01
LEAVING_SECONDS = 0.6  # For the driver to clean up after the process.
SHARE_OF_FREE_MEMORY = 0.8


def use_programs_pytorch(job: dict[str, Any]) -> None:
    for name in ("CUDA_INJECTION64_PATH", "NVTX_INJECTION64_PATH", "CUDA_LAUNCH_BLOCKING"):
        os.environ.pop(name, None)
    if job["visible_devices"] is not None:
        os.environ["CUDA_VISIBLE_DEVICES"] = job["visible_devices"]
    os.environ["TORCH_CPP_LOG_LEVEL"] = "ERROR"
    packages = str(Path(sys.argv[1]).parents[1])
    if packages not in sys.path:
        sys.path.insert(1, packages)


def open_gpu(job: dict[str, Any], others: subprocess.Popen[str], answer: Callable[..., None]) -> Any:
    import torch

    listing = others.communicate()[0]  # Before this process is on it.
    torch.cuda.set_device(job["device"])
    free_bytes, all_bytes = torch.cuda.mem_get_info()
    torch.cuda.set_per_process_memory_fraction(SHARE_OF_FREE_MEMORY * free_bytes / all_bytes)
    torch.set_float32_matmul_precision("high" if job["uses_tf32"] else "highest")
    answer(processes=listing.count(str(torch.cuda.get_device_properties(job["device"]).uuid)))
    return torch.device("cuda", job["device"])


def measure(job: dict[str, Any], answer: Callable[..., None]) -> None:
    query = "nvidia-smi --query-compute-apps=gpu_uuid --format=csv"
    others = subprocess.Popen(query, shell=True, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)

    import torch
    from bench import Bench
    from cures import cures, with_random_indices
    from layouts import channels, padding, views
    from tape import read_steps
    from trial import try_change

    ops = read_steps(job)
    for op in ops:
        op.call = with_random_indices(op.call)
    changes = [change for propose in (channels, padding, cures, views) for change in propose(ops)]
    changes = [change for change in changes if change.ns >= LEAST_SHARE * sum(op.ns for op in ops)]
    changes.sort(key=lambda change: -change.ns)
    answer(proposed=[change.facts | {"line": change.blamed.line} for change in changes])

    device = torch.device("cpu") if job["device"] < 0 else open_gpu(job, others, answer)
    torch.autograd.set_multithreading_enabled(False)
    bench = Bench(device)
    for number, change in enumerate(changes):
        for outcome in try_change(ops, change, bench):
            answer(
                tried=number,
                share=outcome.share,
                times=[[line, *times] for line, times in outcome.times.items()],
                broken_views=sorted(outcome.broken_views),
                failed=outcome.failed.line if outcome.failed else None,
            )


def main() -> None:
    job = json.loads(Path(sys.argv[2]).read_text())
    # This signal ends the process, even within a call to a library.
    signal.setitimer(signal.ITIMER_REAL, max(job["deadline"] - time.time() - LEAVING_SECONDS, 0.01))
    warnings.simplefilter("ignore")
    gc.disable()
    use_programs_pytorch(job)
    with open(sys.argv[3], "w") as answers:
        measure(job, lambda **fields: print(json.dumps(fields), file=answers, flush=True))
    os._exit(0)  # PyTorch's own clean-up takes a second.


if __name__ == "__main__":
    main()
