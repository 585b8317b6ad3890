// A result's source text, with each line shaded by the time that it loses, or without an estimate by its excess.

// By file and line: the share of the launch's time that is lost there, the excess bytes, and other remarks.
function costsByLine(result) {
  const files = new Map();
  const at = ({ file, line }) => {
    if (!files.has(file)) files.set(file, new Map());
    if (!files.get(file).has(line)) files.get(file).set(line, { share: 0, ns: 0, excess: 0, remark: "" });
    return files.get(file).get(line);
  };
  for (const access of result.accesses) {
    const cost = at(access);
    if (access.space === "global") cost.excess += access.excess;
    if (access.verdict === "bank_conflict" || access.verdict === "depends_on_data") cost.remark = access.verdictText;
  }
  for (const loss of result.entries.flatMap((entry) => (entry.harmless ? [] : (entry.losses ?? [])))) {
    at(loss).share += loss.share;
    at(loss).ns += loss.ns;
  }
  return files;
}

function lineRemarks(result, { share, ns, excess, remark }) {
  const lost = share >= 0.005 && `loses ≈ ${Math.round(100 * Math.min(share, 1))}% of the time${result.fillsGpu ? ` (${duration(ns)}${report.savingsUnit})` : ""}`;
  return [lost || (excess > 0 && `${bytes(excess)} excess`), remark].filter(Boolean).join(", ");
}

const CONTEXT_LINES = 3;

function sourceListing(result, source, costs, heat) {
  // The report has the lines of other kernels too.
  const lines = source.lines.filter(({ number }) => [...costs.keys()].some((line) => Math.abs(line - number) <= CONTEXT_LINES));
  const row = ({ number, text }, index) => {
    const cost = costs.get(number);
    const followsGap = index > 0 && number > lines[index - 1].number + 1;
    return html(
      "tr",
      { class: followsGap && "follows-gap", style: Boolean(cost) && heat(cost) > 0 && `--heat: ${12 + 33 * heat(cost)}%` },
      html("td", { class: "number" }, number),
      html("td", { class: "code" }, text),
      html("td", { class: "number" }, cost && lineRemarks(result, cost)),
    );
  };
  return html("div", { class: "card source scroll" }, html("h3", {}, source.file), html("table", {}, lines.map(row)));
}

function sourceSection(result) {
  const files = costsByLine(result);
  const weight = (cost) => (result.slowdown ? cost.share : cost.excess);
  const worst = ({ file }) => greatest([...files.get(file).values()].map(weight));
  const sources = report.sources.filter(({ file }) => files.has(file)).sort((a, b) => worst(b) - worst(a));
  const most = greatest(sources.map(worst)) || 1;
  const listings = sources.map((source) => sourceListing(result, source, files.get(source.file), (cost) => weight(cost) / most));
  return html("section", { id: "source" }, listings);
}
