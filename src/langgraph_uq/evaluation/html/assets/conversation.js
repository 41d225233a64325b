// One run: its messages, and the plots beside them.

const PREVIEW = { system: 200, tool: 320, user: 1500, assistant: 1500 };
const DARKEST_NATS = 10;

function showRun(run, messages, marks, pane, side) {
  const nodes = [];

  function point(index, value) {
    pane.querySelectorAll(".pointed").forEach((node) => node.classList.remove("pointed"));
    nodes[index].classList.add("pointed");
    const text = messages[index].text;
    const escaped = value?.replace(/^#/, "").replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
    const found = escaped && new RegExp(`(?<![\\p{L}\\d])${escaped}(?![\\p{L}\\d])`, "iu").exec(text);
    if (found) {
      const parts = [text.slice(0, found.index), el("mark", {}, found[0]), text.slice(found.index + found[0].length)];
      nodes[index].querySelector(".text").replaceChildren(...parts);
    }
    (nodes[index].querySelector("mark") ?? nodes[index]).scrollIntoView({ block: "center" });
  }

  const view = { run, messages, marks, point };
  nodes.push(...messages.map((message, index) => messageNode(view, message, index)));
  const [blamed, agent] = run.blame;
  const outcome = run.success == null ? null : badge(run.success ? "succeeded" : "failed");
  const suspect = el("button.link", { onclick: () => point(blamed) }, `message ${blamed}`);
  pane.replaceChildren(
    el(".line", {}, el("h2.grow", {}, run.id), outcome, el("b", {}, `run risk ${fixed(run.risk)}`)),
    el("p.faint", {}, blamed != null && ["Most likely at fault: ", suspect, agent && `, by ${agent}`]),
    ...nodes,
  );
  pane.scrollTop = 0;
  drawRun(view, side);
}

function messageNode(view, message, index) {
  const { turn } = message;
  const speaker = [`${index}`, message.role, message.name, message.mark && `(${message.mark})`].filter(Boolean).join("  ");
  const held = turn && turn.decision !== "proceed";
  return el(
    `article.message.${message.role}.${index === view.run.blame[0] ? "blamed" : ""}`,
    { id: `message-${index}` },
    el(".line", {}, el("span.faint.grow", {}, speaker), held && badge(turn.decision)),
    textNode(message),
    (message.findings ?? []).map(findingNode),
    message.calls.map((call) => callNode(view, call)),
    held && !message.calls.some(hasFindings) && el("p.faint", {}, turn.reason),
  );
}

function textNode({ text, role, shading }) {
  if (shading?.length) {
    const read = shading.map(([piece]) => piece).join("");
    return el(".text", {}, shaded(shading), text.slice(read.length));
  }
  const node = el(".text", {}, text.slice(0, PREVIEW[role]));
  if (text.length > PREVIEW[role]) {
    node.append(" ", el("button.link", { onclick: () => node.replaceChildren(text) }, `show all ${text.length} characters`));
  }
  return node;
}

function shaded(tokens) {
  return tokens.map(([piece, nats]) => {
    const token = el("span.token", { title: `surprisal ${fixed(nats)} nats` }, piece);
    token.style.background = `rgba(235, 104, 52, ${0.6 * Math.min(1, nats / DARKEST_NATS)})`;
    return token;
  });
}

const hasFindings = (call) => call.findings?.length || call.arguments?.some((argument) => argument.findings.length);
const findingNode = (finding) => el("p.finding", { title: finding.kind }, finding.text);

function callNode(view, call) {
  const scored = "key" in call;
  const tokens = call.shading?.filter(([piece], at) => at || piece.trim());
  return el(
    ".call",
    {},
    el(
      ".line",
      {},
      el("span.name.grow", {}, call.name),
      scored && [
        el("span.faint", {}, `${call.writes ? "writes" : "reads"}, risk `, el(`b.${call.decision}`, {}, fixed(call.risk))),
        call.label && call.label !== "ok" && badge(`labelled ${call.label}`, call.label),
        markButtons(view, call),
      ],
    ),
    call.arguments ? call.arguments.map((argument) => argumentNode(view, argument)) : el(".value", {}, call.raw),
    (call.findings ?? []).map(findingNode),
    tokens?.length > 0 && el("dl.argument", {}, el("dt", {}, "draft"), el("dd.shaded.code", {}, shaded(tokens))),
  );
}

function markButtons({ run, marks }, call) {
  const buttons = { ok: el("button.mark", {}, "right"), wrong: el("button.mark", {}, "wrong") };
  const press = () => {
    for (const label in buttons) buttons[label].setAttribute("aria-pressed", marks.get(run, call) === label);
  };
  for (const label in buttons) {
    buttons[label].onclick = () => {
      marks.toggle(run, call, label);
      press();
    };
  }
  press();
  return Object.values(buttons);
}

function argumentNode(view, argument) {
  const several = argument.values.length > 1;
  const origins = argument.values.map((value) => el(several ? ".origin" : "span.origin", {}, several && `${value.text} `, originOf(view, value)));
  const shown = argument.text == null ? el("span.faint", {}, "not given") : el("span.value", {}, argument.text);
  return el("dl.argument", {}, el("dt", {}, argument.name), el("dd", {}, shown, origins, argument.findings.map(findingNode)));
}

function originOf({ messages, point }, value) {
  if (!value.from.length) return value.inferred ? "worked out from earlier values" : "not seen before";
  const link = (index) => el("button.link.source", { onclick: () => point(index, value.text) }, `${messages[index].role} ${index}`);
  return ["from", value.from.map((index) => (index < 0 ? " the system prompt" : link(index)))];
}

async function drawRun({ messages, point }, side) {
  const turns = messages.flatMap(({ turn }, index) => (turn?.ledger ? [{ ...turn, index }] : []));
  if (!turns.length) return refill(side, el("p.faint", {}, "This run has no scored turn."));
  const [risks, ledger] = [el(".plot"), el(".plot")];
  const help = "Click a point to go to its message." + (side.previousSibling.querySelector(".token") ? " Shaded tokens surprised the draft." : "");
  refill(side, el("h2", {}, "Risk"), risks, el("h2", {}, "Uncertainty ledger"), ledger, el("p.faint", {}, help));
  const x = turns.map((turn) => turn.index);
  const across = { title: { text: "message" }, range: [-0.5, messages.length - 0.5], tickformat: "d", dtick: Math.ceil(messages.length / 10) };
  const byDecision = ["proceed", "replan", "clarify", "escalate"].map((decision) => {
    const own = turns.filter((turn) => turn.risk != null && turn.decision === decision);
    const marker = { size: decision === "proceed" ? 7 : 11, color: COLOURS[decision] };
    return { name: decision, mode: "markers", x: own.map((turn) => turn.index), y: own.map((turn) => turn.risk), marker };
  });
  const line = (name, y) => ({ name, x, y, mode: x.length > 1 ? "lines" : "markers", line: { color: COLOURS.line } });
  const bars = (name, y, color) => ({ name, x, y, type: "bar", width: 0.8, marker: { color, opacity: 0.6 } });
  const nats = [
    line("total", turns.map((turn) => turn.ledger.total)),
    bars("added", turns.map((turn) => turn.ledger.added), COLOURS.replan),
    bars("resolved", turns.map((turn) => -turn.ledger.resolved), COLOURS.proceed),
  ];
  await plot(risks, [line("run fails", turns.map((turn) => turn.run_risk)), ...byDecision], across, { range: [-0.04, 1.05] });
  await plot(ledger, nats, across, { title: { text: "nats" } });
  for (const node of [risks, ledger]) node.on?.("plotly_click", (event) => point(event.points[0].x));
}
