"""The block, its keywords and its report."""

import ctypes.util
import html
import json
import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import coalcheck
import numpy as np
import pytest
from coalcheck import _command
from helpers import numbers, run

import kernels


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=True).stdout


def test_a_wheel_takes_from_the_machine_s_toolkit_what_nvidia_s_wheels_lack(tmp_path, monkeypatch):
    for folder in ("bin", "nvidia/cu13"):
        (tmp_path / folder).mkdir(parents=True)
    monkeypatch.setattr(_command, "PREFIX", tmp_path)
    monkeypatch.setattr(sys, "path", [str(tmp_path)])
    monkeypatch.setattr(os, "environ", {"CUDA_HOME": "/opt/cuda"})
    _command.offer_toolkit()
    assert os.environ["COALCHECK_CUDA_ROOT"] == f"{tmp_path}/nvidia/cu13:/opt/cuda"


def transposed_rows():
    kernels.rows[(256,)](numbers(128, 256).T, np.zeros((256, 128), np.float32), 1, 256)


def test_starting_the_command_imports_next_to_nothing():
    loaded = set(python("-S", "-c", "import sys, coalcheck; print(*sys.modules)").split())
    assert not loaded & {"ctypes", "json", "dataclasses", "typing", "triton", "numpy"}


def test_a_compiler_is_hooked_when_the_block_imports_it():
    script = f"""
import sys, coalcheck
sys.path.insert(0, {str(Path(__file__).parent)!r})
with coalcheck.profile() as report:
    assert "triton" not in sys.modules
    import kernels
    kernels.pairs[(1,)](coalcheck.Meta(256), coalcheck.Meta(128))
assert "torch" not in sys.modules
print(report)"""
    text = " ".join(python("-c", script).split())
    assert text.startswith("UNCOALESCED pairs")
    assert "Counts were computed on the CPU, because" in text


def test_counters_are_left_to_the_command():
    with pytest.raises(coalcheck.CannotMeasure, match="coalcheck run"), coalcheck.profile(via="counters"):
        pass


@pytest.mark.skipif(ctypes.util.find_library("cuda") is not None, reason="there is a driver")
def test_tracing_needs_a_gpu_and_leaves_no_block_open():
    with pytest.raises(coalcheck.CannotMeasure, match="driver|GPU"), coalcheck.profile(via="trace"):
        pass
    assert run(transposed_rows).results


def test_the_pytest_plugin_does_not_attach_to_cuda():
    assert python("-c", "import sys, pytest_coalcheck; print('coalcheck' in sys.modules)") == "False\n"


def test_a_launch_on_the_hosts_arrays_is_handed_over_once():
    from coalcheck._host_arrays import before_launch_on_host

    x, y = numbers(256), np.zeros(128, np.float32)
    with ExitStack() as blocks:
        reports = []
        blocks.enter_context(
            before_launch_on_host(lambda: reports.append(blocks.enter_context(coalcheck.profile(via="cpu"))))
        )
        kernels.pairs[(1,)](x, y)
        kernels.pairs[(1,)](x, y)
    assert y[0] == x[0] * x[1]
    assert [report.to_dict()["program"]["launches_seen"] for report in reports] == [2]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"via": "cpus"}, "Did you mean 'cpu'"),
        ({"gpu": "h1000"}, "h100"),
        ({"gpu": 100}, "gpu takes a string"),
        ({"arch": "sm_35"}, "sm_75 or later"),
        ({"arch": "hopper"}, "unknown architecture"),
        ({"kernel": "("}, "regular expression"),
        ({"budget": 101}, "budget takes a number from 0 to 100"),
        ({"via": "trace", "arch": "sm_80"}, "arch is for via='cpu'"),
        ({"skip": -1}, "skip takes a whole number from 0"),
        ({"launches": "some"}, "launches takes a whole number from 1"),
    ],
)
def test_a_bad_keyword_is_refused(keywords, message):
    with pytest.raises(coalcheck.BadInput, match=message), coalcheck.profile(**keywords):
        pass


def test_blocks_do_not_nest(coalcheck_report):
    with pytest.raises(coalcheck.BadInput, match="only one at a time"), coalcheck.profile():
        pass


@pytest.mark.coalcheck(arch="sm_80", kernel="rows")
def test_the_marker_gives_keywords_and_uncounted_kernels_still_run(coalcheck_report):
    x, y = numbers(256), np.zeros(128, np.float32)
    kernels.pairs[(1,)](x, y)
    transposed_rows()
    assert y[0] == x[0] * x[1]
    assert [(result.name, result.estimate.gpu) for result in coalcheck_report.results] == [("rows", "a100")]


def test_check_gives_the_reason_and_the_findings():
    report = run(transposed_rows)
    with pytest.raises(AssertionError, match=r"(?s)slower than it need be, above the limit of 1.2×.*Fix: "):
        report.check(fail_slowdown=1.2)
    with pytest.raises(AssertionError, match="77.78% of the bytes moved are excess, above the limit of 0%"):
        report.check()
    report.check(fail_above=78, fail_slowdown=100)
    for limits in ({"fail_slowdown": 0.5}, {"fail_above": float("nan")}, {"fail_above": "10"}):
        with pytest.raises(coalcheck.BadInput, match="takes a number from"):
            report.check(**limits)


def test_check_accepts_what_it_is_told_to():
    report = run(
        kernels.gather[(4,)], coalcheck.Meta(2**20), coalcheck.Meta(1024, "int32"), coalcheck.Meta(1024)
    )
    with pytest.raises(AssertionError, match="depends on data"):
        report.check(fail_above=100, accept_unjudged="launches")
    report.check(fail_above=100, accept_unjudged="launches,accesses")
    with pytest.raises(coalcheck.BadInput, match="not 'all'"):
        report.check(accept_unjudged="all")


def test_an_empty_block_never_passes(coalcheck_report):
    with pytest.raises(AssertionError, match="nothing was counted"):
        coalcheck_report.check(fail_slowdown=100)


def test_many_kernels_are_ranked(coalcheck_report):
    x = numbers(8192)
    kernels.pairs[(1,)](x, x.copy())
    kernels.gap[(1,)](x, x.copy())
    for programs in (2, 4, 8):
        kernels.scale[(programs,)](x, x.copy(), 2.0, BLOCK=1024)
    transposed_rows()
    assert "of the time in kernels could be saved" in str(coalcheck_report)
    assert "--verbose" not in str(coalcheck_report)
    assert len(coalcheck_report.to_text(verbose=True)) > len(coalcheck_report.to_text())


def test_a_notebook_gets_the_page_in_a_frame():
    report = run(transposed_rows)
    assert report._repr_html_().startswith("<iframe")
    assert html.escape(report.to_html()) in report._repr_html_()
    assert "as s1 = 256" in report.to_html()


def test_the_dict_follows_the_schema():
    jsonschema = pytest.importorskip("jsonschema")
    schema = json.loads((Path(__file__).parents[2] / "docs" / "report.schema.json").read_text())
    jsonschema.validate(run(transposed_rows).to_dict(), schema)


def test_the_command_reads_a_saved_report(tmp_path):
    saved = tmp_path / "report.json"
    saved.write_text(json.dumps(run(transposed_rows).to_dict()))
    assert "as s1 = 256" in python("-m", "coalcheck", "report", saved)
