// The page: the answer, an overview to pick from, and the chosen result in full.

const report = JSON.parse(document.getElementById("report").textContent);
const isAlone = report.results.length === 1 && report.kind !== "program";
const isSweep = report.swept.length > 0 && report.results.length > 1;
const sweep = isSweep && new Sweep(report, show);
const details = html("section", { id: "details" });
const otherCaveats = report.allCaveats.filter((line) => !report.grounds.includes(line) && !report.caveats.includes(line));

const notes = (lines) => lines.length > 0 && html("ul", { class: "notes" }, lines.map((line) => html("li", {}, line)));
const paragraphs = (lines) => lines.map((line) => html("p", {}, line));

function show(result) {
  if (sweep) sweep.show(result);
  details.replaceChildren();
  fill(details, {}, [
    html("h2", {}, isAlone ? result.title : result.headline, html("small", {}, result.shape, result.range && `, in range ${result.range}`)),
    !isAlone && paragraphs(result.grounds),
    notes([...result.measurements.map((line) => line.join(": ")), ...result.limits]),
    result.busyNs && busyFigure(result),
    sourceSection(result),
    result.entries.map((entry) => entryCard(result, entry)),
    otherAccesses(result),
  ]);
}

function reveal(result, entryIndex) {
  show(result);
  (details.querySelectorAll(".entry")[entryIndex] ?? details).scrollIntoView();
}

const costColumns = [
  { heading: "per request", numeric: true, cell: (item) => item.unit && `${decimal(item.actual)} ${item.unit}` },
  { heading: "minimum", numeric: true, cell: (item) => item.unit && decimal(item.minimum) },
];

function findingsSection() {
  const result = (ranked) => report.results[ranked.result];
  const entry = (ranked) => result(ranked).entries[ranked.entry];
  const withGain = report.ranking.filter((ranked) => entry(ranked).gain).length;
  const columns = [
    { heading: "#", numeric: true, cell: (_, index) => index + 1 },
    withGain > 0 && report.kind === "program" && { heading: `saves${report.savingsUnit}`, numeric: true, cell: ({ savedNs }) => savedNs > 0 && `≈ ${duration(savedNs)}` },
    withGain > 0 && { heading: "gain", numeric: true, cell: (ranked) => entry(ranked).gain },
    withGain < report.ranking.length && { heading: "excess", numeric: true, cell: excessText },
    { heading: "kernel", cell: (ranked) => shortened(entry(ranked).culprit) },
    { heading: "line", cell: (ranked) => entry(ranked).place.split("/").at(-1) },
    { heading: "access", cell: (ranked) => entry(ranked).subject },
    ...costColumns,
    { heading: "cause", cell: (ranked) => entryBadge(entry(ranked), result(ranked).accesses[entry(ranked).access]) },
  ];
  const table = pagedTable(columns.filter(Boolean), report.ranking, (ranked) => reveal(result(ranked), ranked.entry));
  return html("section", { id: "findings" }, html("h2", {}, "Findings"), table);
}

function resultsSection() {
  const hasAny = (key) => report.results.some((result) => result[key]);
  const columns = [
    { heading: "name", cell: (result) => shortened(result.title) },
    !isSweep && { heading: "launch", cell: (result) => result.shape },
    hasAny("range") && { heading: "NVTX range", cell: (result) => result.range },
    ...costColumns,
    { heading: "efficiency", numeric: true, cell: efficiency },
    hasAny("slowdown") && { heading: "slowdown", numeric: true, cell: (result) => result.slowdownText },
    hasAny("bandwidth") && { heading: "GB/s", numeric: true, cell: ({ bandwidth }) => bandwidth && rounded(bandwidth) },
    { heading: "verdict", cell: badge },
  ];
  const table = pagedTable(columns.filter(Boolean), report.results, (result) => reveal(result));
  return html("section", { id: "results" }, html("h2", {}, "All results"), table);
}

fill(document.querySelector("main"), {}, [
  html(
    "header",
    {},
    html("h1", {}, badge({ verdict: report.results.some(costsTime) ? "uncoalesced" : report.verdict, verdictText: report.verdict.replaceAll("_", " ") }), report.headline),
    paragraphs(report.grounds),
    html("p", { class: "faint" }, report.provenance),
    notes(report.caveats),
    otherCaveats.length > 0 && html("details", {}, html("summary", { class: "faint" }, "More on how this was counted"), notes(otherCaveats)),
  ),
  sweep && sweep.element,
  !isSweep && !isAlone && report.kernels.some((row) => row.totalNs > 0) && timeSection(reveal),
  !isSweep && (!isAlone || report.ranking.length > 3) && report.ranking.length > 0 && findingsSection(),
  report.movers.length > 0 && movementSection(),
  details,
  report.results.length > 1 && resultsSection(),
  html("footer", { class: "faint" }, `coalcheck ${report.version}: `, html("code", {}, report.command.join(" "))),
]);
if (report.results.length > 0) show(report.results[report.ranking[0]?.result ?? 0]);
