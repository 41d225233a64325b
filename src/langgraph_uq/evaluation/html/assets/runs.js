// The ranked list of runs, with its search and filters.

const PAGE = 100;
const FILTERS = {
  outcome: (run) => [run.success == null ? "unknown" : run.success ? "succeeded" : "failed"],
  decision: (run) => [run.decision],
  tool: (run) => run.tools,
  finding: (run) => run.kinds,
  agent: (run) => (run.agent ? [run.agent] : []),
};
const ORDERS = { "by run risk": "risk", "by riskiest call": "peak" };

async function searchText(report, run) {
  if (run.text === undefined) {
    const said = (await messagesOf(report, run)).flatMap((m) => [m.name, m.text, ...m.calls.flatMap((call) => [call.name, call.raw, ...(call.arguments ?? []).map((each) => each.text)])]);
    run.text = [run.id, run.agent, ...said].join("\n").toLowerCase();
  }
  return run.text;
}

function runsView(report, marks) {
  const [rows, count, pane, side] = [el(""), el("p.faint", { id: "count" }), el(".conversation"), el(".plots")];
  const search = el("input", { type: "search", placeholder: "Search conversations", ariaLabel: "Search", oninput: refresh });
  const order = el("select", { ariaLabel: "order", onchange: refresh }, Object.keys(ORDERS).map((name) => new Option(name)));
  const selects = Object.entries(FILTERS).flatMap(([name, valuesOf]) => {
    const values = [...new Set(report.runs.flatMap(valuesOf))].sort();
    const options = [new Option(`any ${name}`, ""), ...values.map((value) => new Option(value, value))];
    return values.length ? [el("select", { name, ariaLabel: name, onchange: refresh }, options)] : [];
  });
  let opened = null;
  let refreshes = 0;

  async function open(run) {
    opened = run;
    for (const row of rows.children) row.setAttribute("aria-current", row.run === run);
    const messages = await messagesOf(report, run);
    if (opened === run) showRun(run, messages, marks, pane, side);
  }

  function row(run) {
    const flags = [run.decision !== "proceed" && badge(run.decision), run.success === false && badge("failed")];
    const heading = el("span.line", {}, el("b", {}, fixed(run[ORDERS[order.value]])), el("span.grow.clip", {}, run.id), flags);
    const properties = { run, title: run.id, ariaCurrent: run === opened, onclick: () => open(run) };
    return el("button.run", properties, heading, el("span.faint.clip", {}, run.request));
  }

  function list(runs, start) {
    rows.append(...runs.slice(start, start + PAGE).map(row));
    if (runs.length <= start + PAGE) return;
    const more = el("button.more", {}, "Show more");
    more.onclick = () => {
      more.remove();
      list(runs, start + PAGE);
    };
    rows.append(more);
  }

  async function refresh() {
    const mine = ++refreshes;
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    let runs = report.runs.filter((run) => selects.every(({ name, value }) => !value || FILTERS[name](run).includes(value)));
    if (words.length) {
      count.textContent = "Searching";
      const texts = await Promise.all(runs.map((run) => searchText(report, run)));
      runs = runs.filter((run, at) => words.every((word) => texts[at].includes(word)));
    }
    if (mine !== refreshes) return;
    const key = ORDERS[order.value];
    runs.sort((one, other) => (other[key] ?? -1) - (one[key] ?? -1));
    count.textContent = `${runs.length} of ${report.runs.length} runs`;
    rows.replaceChildren();
    list(runs, 0);
    if (runs.length && !runs.includes(opened)) await open(runs[0]);
  }

  const node = el(".runs", {}, el(".list", {}, el(".filters", {}, search, order, selects, count), rows), pane, side);
  return { node, draw: () => (opened ? side.querySelectorAll(".js-plotly-plot").forEach((each) => Plotly.Plots.resize(each)) : refresh()) };
}
