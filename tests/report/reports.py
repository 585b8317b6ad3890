"""Saved reports of schema version 1, and the real binary to render them with."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = sorted((ROOT / "tests/report/version1").glob("*.json"))


def skip_all(reason):
    print(reason)
    sys.exit(77)


def fixture(name):
    return json.loads((ROOT / f"tests/report/version1/{name}.json").read_text())


def coalcheck(*arguments, cwd=ROOT, status=0):
    command = [os.environ["COALCHECK"], *arguments]
    done = subprocess.run(command, check=False, stdout=subprocess.PIPE, encoding="utf-8", cwd=cwd)
    assert done.returncode == status, f"{command} exited with {done.returncode}"
    return done.stdout


def render(report, flag, cwd=ROOT):
    with tempfile.NamedTemporaryFile("w") as file:
        json.dump(report, file)
        file.flush()
        return coalcheck("report", file.name, flag, "-", cwd=cwd)
