import html
import json
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from reports import fixture, render, skip_all, with_patch

BROWSER = next(filter(None, map(shutil.which, ["chromium", "google-chrome"])), None)
if not BROWSER:
    skip_all("Needs Chromium or Chrome.")

HELPERS = """
const all = (selector) => [...document.querySelectorAll(selector)];
const count = (selector) => all(selector).length;
const text = (selector) => all(selector)[0].textContent;
const click = (element) => element.dispatchEvent(new MouseEvent("click", {bubbles: true}));
"""


def ask(report, script):
    """Opens the report's page, runs `script` there as a function's body, and returns what that returns."""
    probe = f"{HELPERS} document.body.textContent = JSON.stringify((() => {{ {script} }})());"
    with tempfile.TemporaryDirectory() as scratch:
        page = Path(scratch, "report.html")
        page.write_text(render(report, "--html").replace("</body>", f"<script>{{{probe}}}</script></body>"))
        # Chromium's sandbox doesn't start as root, which CI is.
        flags = ["--headless", "--no-sandbox", "--disable-background-networking", "--enable-logging=stderr"]
        command = [BROWSER, *flags, f"--user-data-dir={scratch}/profile", "--dump-dom", page.as_uri()]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=120)
    complaints = [line for line in done.stderr.splitlines() if "CONSOLE" in line]
    assert not complaints, complaints
    return json.loads(html.unescape(re.search(r"<body>(.*)</body>", done.stdout, re.DOTALL)[1]))


def with_findings(result, gain, elapsed_ns):
    """A copy of a saved result, with an estimate and a finding whose remedy packs its first access."""
    row = result["accesses"][0]
    packed = {**row["samples"][0], "addresses": [4 * lane for lane in range(32)]}
    remedy = {"kind": "pack", "changes_layout": True, "gain": gain, "text": "Pack it.", "code": "a<b>[n];"}
    place = {"file": row["file"], "line": row["line"]}
    finding = {"cause": "strided", "buffer": row["buffer"], "accesses": [0], "gain": gain, "stack": [place]}
    estimate = {"gpu": "t4", "calibrated": False, "limit": "dram", "slowdown": gain}
    return {
        **result,
        "findings": [
            {**finding, **place, "remedies": [{**remedy, "sample": packed, "sample_width_bytes": 4}]}
        ],
        "estimate": {
            **estimate,
            "ns": elapsed_ns,
            "filled_ns": elapsed_ns,
            "mended_ns": elapsed_ns / gain,
            "busy_ns": {"dram": 0.9 * elapsed_ns, "l1": 0.2 * elapsed_ns},
            "mended_busy_ns": {"dram": 0.9 * elapsed_ns / gain, "l1": 0.1 * elapsed_ns},
        },
    }


class Browser(unittest.TestCase):
    def test_a_pattern_shows_used_and_wasted_bytes(self):
        script = "return [text('h1'), text('article .legend'), count('article .lane'), count('rect.outline')]"
        heading, legend, lanes, sectors = ask(fixture("pattern"), script)
        self.assertIn("75% of the sectors moved are excess", heading)
        self.assertIn("32 B used96 B moved but unused", legend)
        self.assertEqual((lanes, sectors), (2 * 32, 2 * 4))

    def test_a_finding_leads_to_its_kernel_and_shades_its_line(self):
        script = """const row = all('#findings tbody tr').at(-1);
                    click(row);
                    return [row.children[2].textContent, text('#details h2'), count('#source tr[style]')]"""
        kernel, heading, shaded = ask(fixture("kernel"), script)
        self.assertTrue(heading.startswith(kernel))
        self.assertGreater(shaded, 0)

    def test_a_finding_shows_busy_parts_the_lanes_after_its_fix_and_its_lines_loss(self):
        report = fixture("kernel")
        report["results"] = [with_findings(report["results"][0], 4, 1e6)]
        script = """return [text('header'), text('.busy .limit'), count('.entry .fix .lane'),
                            text('.entry .fix pre'), text('#source tr[style]')]"""
        header, limit, lanes, code, line = ask(report, script)
        self.assertIn("a T4 (uncalibrated)", header)
        self.assertEqual((limit, lanes, code), ("DRAM900 µs → 230 µs", 32, "a<b>[n];"))
        self.assertIn("75% of the time (750 µs)", line)

    def test_a_program_starts_from_the_kernel_that_loses_most(self):
        report = fixture("program")
        flagged = next(result for result in report["results"] if result["verdict"] == "uncoalesced")
        report["results"] = [
            {**with_findings(flagged, 1 + index % 7, 1e4 * (1 + index)), "name": f"kernel{index}"}
            for index in range(80)
        ]
        script = """const rows = all('#time tbody tr');
                    click(rows[1]);
                    return [all('main > section')[0].id, rows[0].children[0].textContent,
                            text('#details h2')]"""
        first, worst, heading = ask(report, script)
        self.assertEqual((first, worst), ("time", "kernel76"))
        self.assertIn("kernel75: about 6.0× slower", heading)

    def test_savings_say_if_they_are_for_one_step(self):
        report = fixture("program")
        flagged = next(result for result in report["results"] if result["verdict"] == "uncoalesced")
        report["results"] = [
            {**with_findings(flagged, 2, 1e6), "name": name, "library_kernel": True} for name in "ab"
        ]
        script = "return all('th').map((cell) => cell.textContent).filter((text) => /^saves/.test(text))"
        self.assertEqual(ask(report, script), ["saves"])
        report["step"] = {"ns": 4e6, "busy_ns": 4e6, "mended_ns": 3e6}
        for result in report["results"]:
            result["findings"][0]["step_saved_ns"] = 5e5
        self.assertEqual(ask(report, script), ["saves a step"])

    def test_overloads_of_one_name_have_a_row_each(self):
        report = fixture("program")
        flagged = next(result for result in report["results"] if result["verdict"] == "uncoalesced")
        symbols = ["_Z4passPf", "_Z4passPi", "_Z4passPi"]
        report["results"] = [{**with_findings(flagged, 2, 1e4), "name": "pass", "symbol": s} for s in symbols]
        self.assertEqual(ask(report, "return count('#time tbody tr')"), 2)

    def test_lines_that_only_move_data_are_listed_and_routine_notes_folded(self):
        report = fixture("program")
        call = {"name": "aten::cat", "shapes": [], "strides": [], "dtypes": []}
        call["stack"] = [{"file": "model.py", "line": 7}]
        mover = with_findings(report["results"][0], 1, 1e4)
        report["results"] = [{**mover, "operator": call, "library_kernel": True, "only_moves_data": True}]
        report["notes"] = ["Not traced: local and constant memory.", "Warning: trouble."]
        script = """return [all('#movement tbody td').map((cell) => cell.textContent),
                            text('header > .notes'), text('header details')]"""
        cells, shown, folded = ask(report, script)
        self.assertEqual(cells, ["100%", "aten::cat", "model.py:7", "forward"])
        self.assertEqual(shown, "Warning: trouble.")
        self.assertIn("Not traced", folded)

    def test_a_sweep_plots_time(self):
        report = fixture("pattern")
        report["swept"] = ["stride"]
        report["results"] = [
            {**with_findings(report["results"][0], stride, 1e5 * stride), "parameters": {"stride": stride}}
            for stride in range(1, 9)
        ]
        script = "return [text('.plots figcaption'), count('.plots figure:first-child .mark')]"
        self.assertEqual(ask(report, script), ["Estimated time on a T4 (uncalibrated)", 8])

    def test_variants_get_bars(self):
        report = fixture("variants")
        self.assertEqual(
            ask(report, "return count('.plots figure:first-child .bar')"), len(report["results"])
        )

    def test_ten_thousand_results_get_a_heat_map_and_a_short_table(self):
        report = fixture("pattern")
        point = report["results"][0]
        report["swept"] = ["stride", "offset"]
        report["results"] = [
            {**point, "parameters": {"stride": stride, "offset": offset}}
            for stride in range(100)
            for offset in range(100)
        ]
        script = """click(all('rect.heat').at(-1));
                    return [count('rect.heat'), count('#results tbody tr'), text('#details h2')]"""
        cells, rows, heading = ask(report, script)
        self.assertEqual((cells, rows), (10_000, 10))
        self.assertIn("stride 99, offset 99", heading)

    def test_a_patch_is_shown_as_text_with_its_gain(self):
        patch = "--- a/k.cu\n+++ b/k.cu\n@@ -1 +1 @@\n-k<<<1, 2>>>(a);\r\n+</script><img src=x>&amp;\r\n"
        script = "return [count('img'), text('.patch'), text('.patch .added'), text('.fix .faint:not(span)')]"
        self.assertEqual(
            ask(with_patch(patch), script),
            [0, patch.replace("\r", ""), "+</script><img src=x>&amp;\n", "Measured: 4.5× faster."],
        )

    def test_names_paths_and_source_stay_text(self):
        markup = "</script></noscript></title><!--<script><img src=x onerror=document.title='run'>&amp;"
        report = fixture("kernel")
        del report["results"][1:]
        result = report["results"][0]
        result["name"] = markup
        for access in result["accesses"]:
            access.update(file=markup, line=1, buffer=markup, advice=markup)
        report.update(sources={markup: {"1": markup}}, command=[markup], notes=[markup])
        script = "return [count('img'), text('h1'), text('#source h3'), text('#source .code')]"
        images, *texts = ask(report, script)
        self.assertEqual(images, 0)
        for shown in texts:
            self.assertIn(markup, shown)


if __name__ == "__main__":
    unittest.main()
