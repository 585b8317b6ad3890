// Elements are only ever built here, from nodes and strings, so the report's text can't become markup.

// An attribute whose value is a function is an event listener. Empty children are passed over.
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false) element.setAttribute(name, value);
  }
  for (const child of children.flat(3)) {
    if (child || child === 0) element.append(child);
  }
  return element;
}

function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function drawing(width, height, label, ...children) {
  return svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label }, ...children);
}

function label(x, y, text, anchor = "middle") {
  return svg("text", { x, y, "text-anchor": anchor }, text);
}

function legend(...entries) {
  const keys = entries.map(([kind, text]) => html("span", {}, html("i", { class: `key ${kind}` }), text));
  return html("p", { class: "legend" }, keys);
}

function badge({ verdict, verdictText, accepted }) {
  const isAccepted = accepted && verdict !== "coalesced" && verdict !== "conflict_free";
  return html("span", { class: `badge ${isAccepted ? "accepted" : verdict}` }, verdictText, isAccepted && " (accepted)");
}

const decimal = (value) => (value === undefined ? "?" : value.toFixed(2));
const rounded = (value) => String(Number(value.toPrecision(3)));
const efficiency = ({ actual, minimum }) => (actual === undefined ? "?" : `${rounded((100 * minimum) / (actual || 1))}%`);
const greatest = (values) => values.reduce((a, b) => Math.max(a, b), 0);

function bytes(value) {
  const unit = Math.max(0, Math.min(5, Math.floor(Math.log2(value) / 10)));
  return `${rounded(value / 1024 ** unit)} ${["B", "KiB", "MiB", "GiB", "TiB", "PiB"][unit]}`;
}

function duration(ns, digits = 2) {
  const value = Number(ns.toPrecision(digits));
  const unit = Math.max(0, Math.min(3, Math.floor(Math.log10(value) / 3)));
  return `${rounded(value / 1000 ** unit)} ${["ns", "µs", "ms", "s"][unit]}`;
}

const shortened = (name) => (name.length > 60 ? html("span", { title: name }, `${name.slice(0, 44)}…${name.slice(-15)}`) : name);

function excessText({ space, excess, actual }) {
  if (actual === undefined) return "?";
  return space === "global" ? bytes(excess) : `${Math.round(excess)} wavefronts`;
}

// A column is {heading, cell(item, index), numeric}. Rows come a page at a time, so that many items stay quick.
function pagedTable(columns, items, onPick) {
  const body = html("tbody");
  const more = html("button", { click: () => addRows(200) });
  const row = (item, index) => {
    const keydown = (event) => event.key === "Enter" && onPick(item);
    const cells = columns.map((column) => html("td", { class: column.numeric ? "number" : false }, column.cell(item, index)));
    return html("tr", onPick ? { tabindex: 0, click: () => onPick(item), keydown } : {}, cells);
  };
  const addRows = (count) => {
    const shown = body.children.length;
    body.append(...items.slice(shown, shown + count).map((item, offset) => row(item, shown + offset)));
    more.textContent = `Show more of the other ${items.length - body.children.length}`;
    more.hidden = body.children.length === items.length;
  };
  addRows(10);
  const headings = columns.map((column) => html("th", { class: column.numeric ? "number" : false }, column.heading));
  return html("div", { class: "scroll" }, html("table", {}, html("thead", {}, html("tr", {}, headings)), body), more);
}
