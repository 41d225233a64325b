"""The report in real Chromium."""

import json

import pytest
from playwright.sync_api import expect

from langgraph_uq import Monitor, Policy
from langgraph_uq.messages import to_chat
from langgraph_uq.traces import read_runs
from tests.support.commands import write_runs
from tests.support.library import make_run, make_runs
from tests.support.shop import ai, cancel, exchange, lookup, refund, user

pytestmark = pytest.mark.xdist_group("browser")
expect.set_options(timeout=20_000)


@pytest.fixture
def report(browser, cli, tmp_path):
    """Runs a command with --html and opens the page, which may neither fail nor ask for anything."""
    context, trouble, file = browser.new_context(offline=True), [], tmp_path / "report.html"

    def run(command, runs, *options):
        status, _, err = cli(command, write_runs(tmp_path / "runs.jsonl", *runs), "--html", file, *options)
        assert status == 0, err
        page = context.new_page()
        page.on("request", lambda request: request.url.startswith(("file:", "blob:")) or trouble.append(request.url))
        page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
        for event in ("pageerror", "dialog"):
            page.on(event, lambda what: trouble.append(what))
        page.goto(file.as_uri())
        page.wait_for_selector("body[data-ready]")
        return page

    yield run
    context.close()
    assert trouble == []


def as_run(name, *messages, **fields):
    return {"id": name, "messages": list(map(to_chat, messages)), **fields}


def tab(page, name):
    page.locator("nav").get_by_text(name, exact=True).click()


def test_runs_are_ranked_searched_and_filtered(report):
    runs = make_runs(130)
    page = report("score", runs)
    risks = [float(text) for text in page.locator(".run b").all_inner_texts()]
    assert len(risks) == 100 and risks == sorted(risks, reverse=True) and risks[0] > risks[-1]
    page.get_by_text("Show more").click()
    expect(page.locator(".run")).to_have_count(130)
    page.get_by_label("outcome").select_option("failed")
    expect(page.locator("#count")).to_have_text(f"{sum(not run['success'] for run in runs)} of 130 runs")
    page.get_by_label("outcome").select_option("")
    page.get_by_label("Search").fill("ln-40117")
    expect(page.locator(".run")).to_have_count(1)
    expect(page.locator(".conversation h2")).to_have_text("run-117")


def test_a_finding_sits_on_its_argument_and_a_value_links_to_where_it_came_from(report, tiny_draft, own_cache):
    looked_up = exchange(lookup(), {"note": "x" * 900, "order_id": "A-1001", "paid": 77.5})
    run = as_run("r", user(), *looked_up, ai(refund(77.5, "Q-9999"), text="Refunding now."))
    page = report("score", [run], "--draft", tiny_draft.name)
    order, amount = (
        page.locator("#message-3 .argument", has=page.get_by_text(n, exact=True)) for n in ("order_id", "amount")
    )
    expect(order.locator(".finding").first).to_contain_text("Q-9999")
    expect(order.locator(".origin")).to_have_text("not seen before")
    expect(amount.locator(".finding")).to_have_count(0)
    amount.get_by_text("tool 2").click()
    expect(page.locator("#message-2.pointed mark")).to_have_text("77.5")
    expect(page.locator("#message-3.blamed > .text")).to_have_text("Refunding now.")
    shades = page.locator("#message-3 .token").evaluate_all("all => all.map(token => token.style.background)")
    assert len(shades) > 50 and len(set(shades)) > 10
    expect(page.locator(".plot .main-svg")).to_have_count(6)
    drawn = page.locator(".plot").last.evaluate("plot => plot.data[0].y")
    assert drawn == pytest.approx([turn.ledger.total for _, turn in Monitor().assess_run(run["messages"])])


def test_markup_in_a_conversation_stays_text(report):
    text = '</script><!--<img src=x onerror="alert(1)"><a href="//example.org">{style}</a> \u2028\ud800'
    calls = [{"id": "__proto__", "function": {"name": text, "arguments": a}} for a in (json.dumps({text: text}), text)]
    turn = {"role": "assistant", "name": text, "content": text, "tool_calls": calls}
    messages = [{"role": "user", "content": text}, turn, {"role": "tool", "content": f"Error: {text}"}]
    runs = [{"id": text, "task": text, "agent": text, "success": False, "messages": messages}, make_run(1, "pay")]
    page = report("reliability", runs)
    for name in page.locator("nav button").all_inner_texts():
        tab(page, name)
        if name == "Runs":
            page.get_by_label("Search").fill("onerror")
            expect(page.locator("#message-0 .text")).to_contain_text(text[:-2])
        assert page.locator("main img, main a, main script").count() == 0
    tab(page, "Tools")
    expect(page.locator("table")).to_contain_text("<img src=x")


def test_marks_survive_a_reload_and_download_as_labels_for_exactly_those_calls(report, tmp_path):
    same_id = [exchange({**call, "id": "call_1"}, "Done.") for call in (refund(), cancel())]
    twice = as_run("0", user(), *same_id[0], *same_id[1])
    other = write_runs(
        tmp_path / "other.jsonl",
        as_run(
            "0",
            user("Other."),
            *exchange({**lookup(), "id": "call_1"}, "A"),
            *exchange({**lookup("B-1"), "id": "call_1"}, "B"),
        ),
    )
    page = report("score", [twice], other)
    page.locator('.run[title="0"]').click()
    expect(page.locator(".conversation h2")).to_have_text("0")
    for message, mark in ((1, "wrong"), (1, "right"), (3, "wrong")):
        page.locator(f"#message-{message}").get_by_role("button", name=mark, exact=True).click()
    page.reload()
    with page.expect_download() as download:
        page.get_by_text("Download labels (2)").click()
    download.value.save_as(labels := tmp_path / "labels.jsonl")
    marked, untouched = read_runs([tmp_path / "runs.jsonl", other, labels])
    assert [entry[2:] for entry in marked.labelled_calls()] == [("ok", True), ("wrong", True)] and not untouched.labels


def test_the_slider_shows_what_its_policy_does_when_it_is_pasted(report, full_fit, tmp_path):
    full_fit.save(calibration := tmp_path / "calibration.json")
    runs = make_runs(60, seed=5)
    page = report("score", runs, "--calibration", calibration)
    tab(page, "Rules")
    expect(page.locator("table")).to_contain_text(full_fit.rules[0].text)
    tab(page, "Calibration")
    expect(page.locator(".plot .errorbar").first).to_be_attached()
    tab(page, "Threshold")
    seen = set()
    for position in ("0", "30", "100"):
        page.get_by_label("escalate_risk").fill(position)
        monitor = Monitor(calibration=full_fit, policy=eval(page.inner_text("#policy"), {"Policy": Policy}))
        decided = [
            (monitor.assess(run["messages"][:-2], tools=run["tools"]).decision, run["labels"]["write"]) for run in runs
        ]
        caught = sum(decision != "proceed" and label != "ok" for decision, label in decided)
        reviewed = sum(decision == "escalate" for decision, _ in decided)
        expect(page.locator("#caught")).to_contain_text(f"%{caught} of")
        expect(page.locator("#reviewed")).to_contain_text(f"%{reviewed} of 60")
        seen.add(reviewed)
    assert len(seen) == 3


@pytest.mark.parametrize(
    ("command", "options", "shown"),
    [("evaluate", ("--folds", 2, "--no-signals"), "AUROC within agents"), ("audit", (), "Where each gate stands")],
)
def test_a_commands_own_tables_come_first_and_the_runs_follow(report, command, options, shown):
    page = report(command, make_runs(40), *options)
    expect(page.locator("main")).to_contain_text(shown)
    tab(page, "Runs")
    expect(page.locator("#count")).to_have_text("40 of 40 runs")


def test_a_run_with_no_turns_or_labels_has_only_its_own_tab(report):
    page = report("score", [as_run("quiet", user())])
    assert page.locator("nav button").all_inner_texts() == ["Runs"]
    expect(page.locator(".plots")).to_contain_text("no scored turn")


def test_a_report_never_replaces_an_input_and_a_bad_place_is_refused_first(cli, tmp_path):
    runs = write_runs(tmp_path / "runs.jsonl", make_run(1, "pay"))
    for target in (runs, tmp_path, runs / "report.html"):
        status, out, err = cli("score", runs, "--json", "--html", target)
        assert (status, out) == (2, "") and "report" in err
    assert read_runs(runs)
