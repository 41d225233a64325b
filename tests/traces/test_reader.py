import gzip
import json

import pytest

from langgraph_uq import InputError
from langgraph_uq.traces import read_runs
from tests.support.commands import write_runs


def said(*texts):
    return [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)]


def summary(runs):
    return [(run.id, [message.text for message in run.messages]) for run in runs]


RUNS = [{"id": "a", "messages": said("café", "ok"), "extra": 1}, {"id": "b", "messages": said("two")}]
LINES = "".join(json.dumps(run, ensure_ascii=False) + "\n" for run in RUNS)
SAVED_AS = {
    "byte-order mark": LINES.encode("utf-8-sig"),
    "joined files with marks": b"".join(line.encode("utf-8-sig") for line in LINES.splitlines(True)),
    "UTF-16": LINES.encode("utf-16"),
    "UTF-16 without a mark": LINES.encode("utf-16-le"),
    "Windows-1252": LINES.encode("cp1252"),
    "CRLF and blank lines": ("\r\n" + LINES.replace("\n", "\r\n\r\n")).encode(),
    "no last newline": LINES.strip().encode(),
    "gzip under another name": gzip.compress(LINES.encode()),
    "an array": json.dumps(RUNS, indent=2).encode(),
    "pretty objects": "\n".join(json.dumps(run, indent=2) for run in RUNS).encode(),
    "roles in capitals": LINES.replace("user", "USER").encode(),
}


@pytest.mark.parametrize("content", SAVED_AS.values(), ids=SAVED_AS)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, content):
    (tmp_path / "runs.jsonl").write_bytes(content)
    assert summary(read_runs(tmp_path)) == [("a", ["café", "ok"]), ("b", ["two"])]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"messages": [', "not valid JSON"),
        ("[" * 100_000, "nested too deeply"),
        ('{"id": "c"}', '"messages" is missing'),
        ('{"messages": "hi"}', "must be a list"),
        ('{"messages": [{"role": "robot"}]}', "message 0: unknown role"),
        ('{"messages": [], "version": 2}', "upgrade"),
        ('{"messages": [], "success": "maybe"}', "true or false"),
        ('{"messages": [], "labels": {"c": "bad"}}', "'bad'"),
        ('{"messages": [], "tools": [{}]}', "no name"),
        ('{"messages": [{"role": "ai", "invalid_tool_calls": 5}]}', "must be lists"),
        ("7", "got int"),
    ],
    ids=lambda value: value[:20],
)
@pytest.mark.parametrize("number", [1, 3])
def test_a_bad_line_is_named_with_its_file_and_number(tmp_path, line, cause, number):
    path = tmp_path / "runs.jsonl"
    path.write_text(LINES * (number // 2) + line + "\n" + LINES, encoding="utf-8")
    with pytest.raises(InputError, match=rf"runs\.jsonl:{number}: .*{cause}"):
        read_runs(path)


def test_a_log_cut_by_a_crash_loses_only_its_last_line(tmp_path, caplog):
    path = tmp_path / "runs.jsonl"
    path.write_text(LINES + '{"version": 1, "id": "c", "mess', encoding="utf-8")
    assert len(read_runs(path)) == 2 and "runs.jsonl:3" in caplog.text


def test_lines_are_merged_by_id_and_runs_without_one_stay_apart(tmp_path):
    path = write_runs(
        tmp_path / "runs.jsonl",
        {"id": "a", "success": True},
        {"id": "a", "messages": said("1", "2")},
        {"messages": said("x")},
        {"messages": said("x")},
        {"id": "a", "messages": said("3")},
    )
    runs = read_runs(path)
    assert summary(runs) == [("a", ["1", "2", "3"]), ("runs.jsonl:3", ["x"]), ("runs.jsonl:4", ["x"])]
    assert runs[0].success


def test_workers_that_take_turns_on_a_thread_repeat_nothing_and_a_rewind_is_kept_apart():
    talk = said(*"12345678")
    lines = [(0, talk[:2]), (0, talk[:4]), (2, talk[2:6]), (4, talk[4:]), (0, said("1", "other"))]
    runs = read_runs([{"id": "t", "offset": offset, "messages": messages} for offset, messages in lines])
    assert summary(runs) == [("t", list("12345678")), ("t#2", ["1", "other"])]
    assert runs[0].fold_key == runs[1].fold_key


def test_two_files_that_number_their_runs_alike_are_not_joined(tmp_path):
    files = [write_runs(tmp_path / f"{text}.jsonl", {"id": "0", "messages": said(text)}) for text in "ab"]
    assert summary(read_runs(files)) == [("0", ["a"]), ("0#2", ["b"])]


@pytest.mark.parametrize(
    "message",
    [
        {"type": "ai", "data": {"content": "", "tool_calls": [{"id": "1", "name": "pay", "args": {"n": 1}}]}},
        {"role": "assistant", "content": [{"type": "tool_use", "id": "1", "name": "pay", "input": {"n": 1}}]},
        {"role": "assistant", "function_call": {"name": "pay", "arguments": '{"n": 1}'}},
    ],
)
def test_a_call_in_another_dialect_is_never_lost(message):
    (call,) = read_runs({"messages": [message]})[0].messages[0].calls
    assert (call.name, call.args) == ("pay", {"n": 1})
