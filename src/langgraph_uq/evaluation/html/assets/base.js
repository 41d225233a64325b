// Elements, packed data and plots. Text reaches the page only as text nodes, and never reaches Plotly, which reads markup.

function el(tag, properties = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const node = Object.assign(document.createElement(name || "div"), properties);
  node.classList.add(...classes.filter(Boolean));
  node.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

const badge = (word, style = word) => el(`span.badge.${style}`, {}, word);
const fixed = (value, digits = 2) => (value == null ? "-" : value.toFixed(digits));
const percent = (part, whole) => (whole ? `${((100 * part) / whole).toFixed(1)}%` : "-");
const interval = (figure) => (figure ? `${fixed(figure[0], 3)} (${fixed(figure[1])} to ${fixed(figure[2])})` : "-");

function table({ title, columns, rows }, note) {
  const row = (tag, cells) => el("tr", {}, cells.map((cell) => el(tag, {}, cell)));
  const grid = el("table", {}, el("thead", {}, row("th", columns)), el("tbody", {}, rows.map((cells) => row("td", cells))));
  return el("section.card", {}, el("h2", {}, title), note && el("p.faint", {}, note), grid);
}

const unpacked = new Map();

function unpack(id) {
  if (!unpacked.has(id)) {
    const binary = atob(document.getElementById(id).textContent);
    const bytes = new Uint8Array(binary.length);
    for (let at = 0; at < binary.length; at++) bytes[at] = binary.charCodeAt(at);
    unpacked.set(id, new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json());
  }
  return unpacked.get(id);
}

async function messagesOf(report, run) {
  return (await unpack(`pack-${Math.floor(run.number / report.runs_a_pack)}`))[run.number % report.runs_a_pack];
}

const COLOURS = { proceed: "#1b7a45", replan: "#d8921a", clarify: "#1668a8", escalate: "#bb2b2b", line: "#2457c5", faint: "#9aa4b2" };

function plot(node, traces, xaxis, yaxis) {
  const axis = (own) => ({ fixedrange: true, gridcolor: "#edf0f4", zeroline: false, ...own });
  const layout = {
    xaxis: axis(xaxis),
    yaxis: axis(yaxis),
    barmode: "relative",
    font: { size: 11, family: "system-ui, sans-serif" },
    legend: { orientation: "h", y: 1.02, yanchor: "bottom" },
    margin: { l: 46, r: 10, t: 24, b: 40 },
  };
  return Plotly.react(node, traces, layout, { displayModeBar: false, responsive: true });
}

// Plotly keeps a resize listener for each plot until it is purged.
function refill(node, ...children) {
  node.querySelectorAll(".js-plotly-plot").forEach((old) => Plotly.purge(old));
  node.replaceChildren(...children);
}
