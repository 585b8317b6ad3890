// Where the time goes: kernel by kernel, and within one kernel part by part.

// Bars side by side, as shares of `whole`. A part is [style, value].
function bars(whole, ...parts) {
  const bar = ([kind, value]) => html("i", { class: kind, style: `width: ${(100 * value) / (whole || 1)}%` });
  return html("span", { class: "bars" }, parts.map(bar));
}

const costsTime = (result) => result.slowdown >= report.notableGain;

function timeSection(onPick) {
  const rows = report.kernels.map((row) => ({ ...row, worst: report.results[row.worst] }));
  const longest = greatest(rows.map((row) => row.totalNs));
  const time = ({ totalNs, timed }) => totalNs > 0 && (timed ? duration(totalNs, 3) : `≈ ${duration(totalNs)}`);
  const columns = [
    { heading: "kernel", cell: ({ name }) => shortened(name) },
    { heading: "time", numeric: true, cell: time },
    { heading: "", cell: (row) => bars(longest, ["heat", Math.min(row.lostNs, row.totalNs)], ["cool", Math.max(row.totalNs - row.lostNs, 0)]) },
    { heading: "lost", numeric: true, cell: ({ lostNs }) => lostNs > 0 && `≈ ${duration(lostNs)}` },
    { heading: "slowdown", numeric: true, cell: ({ worst }) => worst.slowdownText },
    { heading: "limited by", cell: ({ worst }) => worst.limit },
    { heading: "main cause", cell: ({ worst }) => costsTime(worst) && worst.entries[0]?.cause },
  ];
  return html(
    "section",
    { id: "time" },
    html("h2", {}, "Where the time is lost", html("small", {}, `≈ is an estimate for ${report.gpus}`)),
    legend(["heat", "lost"], ["cool", "needed"]),
    pagedTable(columns, rows, (row) => onPick(row.worst)),
  );
}

function movementSection() {
  const columns = ["share", "operator", "line", "pass"].map((key) => ({ heading: key, numeric: key === "share", cell: (mover) => mover[key] }));
  return html("section", { id: "movement" }, html("h2", {}, "Moving data"), html("p", {}, report.movement), pagedTable(columns, report.movers));
}

function busyFigure(result) {
  const longest = greatest([...result.busyNs, ...result.mendedBusyNs]);
  if (longest === 0) return null;
  const mends = costsTime(result);
  // The times of the larger grid by which a small launch is judged would mean nothing to the reader.
  const figure = (ns) => (result.fillsGpu ? duration(ns) : `${Number(((100 * ns) / longest).toPrecision(2))}%`);
  const row = ({ name, now, mended }) =>
    html(
      "tr",
      { class: name === result.limit && "limit" },
      html("td", {}, name),
      html("td", { class: "wide" }, bars(longest, [mends ? "heat" : "used", now]), mends && bars(longest, ["used", mended])),
      html("td", { class: "number" }, figure(now), mends && ` → ${figure(mended)}`),
    );
  const parts = report.parts
    .map((name, index) => ({ name, now: result.busyNs[index], mended: result.mendedBusyNs[index] }))
    .filter(({ now, mended }) => Math.max(now, mended) >= longest / 200)
    .sort((a, b) => b.now - a.now);
  const grid = result.fillsGpu ? "" : ", on a grid that fills it";
  return html(
    "figure",
    { class: "card busy" },
    html("figcaption", {}, `How long each part is busy, estimated for ${report.gpus}${grid}. The parts work side by side, so the longest sets the time.`),
    html("table", {}, parts.map(row)),
    mends && legend(["heat", "now"], ["used", "mended"]),
  );
}
