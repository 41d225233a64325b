// The tabs that need labels, and those that are plain tables.

const sheet = (...cards) => el(".sheet", {}, cards);
const DIAGONAL = { x: [0, 1], y: [0, 1], mode: "lines", hoverinfo: "skip", line: { dash: "dot", color: COLOURS.faint } };

function calibrationView(sets) {
  const plots = sets.map(() => el(".plot"));
  const cards = sets.map((set, at) => el("section.card", {}, el("h2", {}, `${set.title}: ${set.cases}`), plots[at]));
  const rows = sets.map((set) => [set.title, ...[set.auroc, set.ece, set.brier, set.base_rate_brier].map(interval)]);
  const columns = ["", "AUROC (chance is 0.5)", "ECE", "Brier", "Brier of the base rate"];
  const note = "Intervals and bars are 95%, by resampling groups. A small point has few cases: if they all went one way, it has no bar.";

  function draw() {
    sets.forEach(({ bins }, at) => {
      const error_y = { array: bins.map(({ rate }) => rate[2] - rate[0]), arrayminus: bins.map(({ rate }) => rate[0] - rate[1]), thickness: 1 };
      const marker = { size: bins.map((bin) => 4 + 2 * Math.log(bin.cases)) };
      const points = { x: bins.map((bin) => bin.risk), y: bins.map((bin) => bin.rate[0]), text: bins.map((bin) => `${bin.cases} cases`) };
      const traces = [{ ...DIAGONAL, name: "calibrated" }, { ...points, name: "observed", error_y, marker, mode: "lines+markers", line: { color: COLOURS.line } }];
      const axis = (text) => ({ title: { text }, range: [-0.02, 1.03] });
      plot(plots[at], traces, axis("predicted risk"), axis("share that went bad"));
    });
  }

  return { node: sheet(el(".cards", {}, cards), table({ title: "In figures", columns, rows }, note)), draw };
}

function toolsView(tools) {
  const columns = ["tool", "", "calls", "error", "wrong", "bad, of labelled", "mean risk", "bad held", "good held"];
  const rows = tools.map((tool) => {
    const bad = tool.error + tool.wrong;
    const held = [`${tool.bad_held} of ${bad}`, `${tool.good_held} of ${tool.ok}`];
    return [tool.tool, tool.writes ? "writes" : "reads", tool.calls, tool.error, tool.wrong, percent(bad, bad + tool.ok), percent(tool.risk, 1), ...held];
  });
  return { node: sheet(table({ title: "Each tool's record", columns, rows }, "Held is what the monitor's policy would not have let through.")) };
}

function rulesView(rows) {
  const note = "Switch one off with: langgraph-uq rules CALIBRATION --disable ID";
  return { node: sheet(table({ title: "Learned preconditions", columns: ["id", "state", "groups", "rule"], rows }, note)) };
}

function thresholdView({ writes, bad, good, steps }) {
  const slider = el("input", { type: "range", min: 0, max: 100, value: 50, ariaLabel: "escalate_risk", oninput: draw });
  const [figures, policy, curve] = [el(".figures"), el("pre", { id: "policy" }), el(".plot")];
  const figure = (id, part, whole, words) => el("", { id }, el("b", {}, percent(part, whole)), `${part} of ${whole} ${words}`);
  const note = "Findings hold some writes at any threshold, by a replan or a question, which costs no review. Other settings are the defaults.";

  function draw() {
    const [reviewed, caught, stopped] = steps[slider.value];
    figures.replaceChildren(
      figure("caught", caught, bad, "bad writes caught"),
      figure("reviewed", reviewed, writes, "writes need a review"),
      figure("stopped", stopped, good, "good writes held"),
    );
    policy.textContent = `Policy(escalate_risk=${fixed(slider.value / 100)})`;
    const at = (chosen) => ({ x: chosen.map((step) => step[0] / writes), y: chosen.map((step) => step[1] / bad) });
    const ends = at([steps[100], steps[0]]);
    const traces = [
      { ...DIAGONAL, ...ends, name: "reviewing at random" },
      { ...at(steps), name: "reviewing by risk", mode: "lines", line: { color: COLOURS.line } },
      { ...at([steps[slider.value]]), name: "this threshold", mode: "markers", marker: { size: 12, color: COLOURS.escalate } },
    ];
    const axis = (text) => ({ title: { text }, range: [-0.02, 1.03], tickformat: ".0%" });
    plot(curve, traces, axis("writes reviewed"), axis("bad writes caught"));
  }

  return { node: sheet(el("section.card", {}, el("h2", {}, "Where to set the gate"), el("p.faint", {}, note), slider, figures, policy, curve)), draw };
}
