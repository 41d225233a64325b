// A reader's verdicts on calls. They survive a reload, and download as lines of the run format.

class Marks {
  constructor(report, button) {
    this.key = `langgraph-uq marks ${report.id}`;
    this.button = button;
    this.labels = new Map(this.stored());
    button.onclick = () => this.download();
    this.count();
  }

  stored() {
    try {
      return JSON.parse(localStorage.getItem(this.key)) ?? [];
    } catch {
      return [];
    }
  }

  get(run, call) {
    return this.labels.get(JSON.stringify([run.id, call.key]));
  }

  toggle(run, call, label) {
    const key = JSON.stringify([run.id, call.key]);
    if (this.labels.get(key) === label) this.labels.delete(key);
    else this.labels.set(key, label);
    try {
      localStorage.setItem(this.key, JSON.stringify([...this.labels]));
    } catch {
      // Storage is off, so the marks last only as long as the page.
      window.onbeforeunload = (event) => event.preventDefault();
    }
    this.count();
  }

  count() {
    this.button.disabled = !this.labels.size;
    this.button.textContent = this.labels.size ? `Download labels (${this.labels.size})` : "Download labels";
  }

  download() {
    const byRun = new Map();
    for (const [key, label] of this.labels) {
      const [id, call] = JSON.parse(key);
      byRun.set(id, [...(byRun.get(id) ?? []), [call, label]]);
    }
    const lines = [...byRun].map(([id, labels]) => ({ version: 1, id, this_run_only: true, labels: Object.fromEntries(labels) }));
    const file = new Blob(lines.map((line) => JSON.stringify(line) + "\n"), { type: "application/jsonl" });
    el("a", { href: URL.createObjectURL(file), download: "labels.jsonl" }).click();
  }
}
