// The tabs. Each view is built when it is first shown, and kept.

async function start() {
  const report = await unpack("index");
  report.runs.forEach((run, number) => (run.number = number));
  const part = (id) => document.getElementById(id);
  document.title = part("title").textContent = report.title;
  part("note").textContent = report.note;
  const marks = new Marks(report, part("download"));
  const tabs = [
    report.summary && [report.summary.name, () => ({ node: sheet(report.summary.tables.map((each) => table(each))) })],
    ["Runs", () => runsView(report, marks)],
    report.calibration.length && ["Calibration", () => calibrationView(report.calibration)],
    report.tools.length && ["Tools", () => toolsView(report.tools)],
    report.rules.length && ["Rules", () => rulesView(report.rules)],
    report.thresholds && ["Threshold", () => thresholdView(report.thresholds)],
  ].filter(Boolean);
  const views = new Map();

  async function show([name, build]) {
    if (!views.has(name)) views.set(name, build());
    for (const button of part("tabs").children) button.setAttribute("aria-current", button.textContent === name);
    part("view").replaceChildren(views.get(name).node);
    await views.get(name).draw?.();
  }

  part("tabs").append(...tabs.map((tab) => el("button", { onclick: () => show(tab) }, tab[0])));
  await show(tabs[0]);
  document.body.dataset.ready = "true";
}

start().catch((error) => {
  document.getElementById("view").replaceChildren(el("p.empty", {}, `The report could not be opened: ${error}`));
  throw error;
});
