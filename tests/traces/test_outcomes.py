import pytest

from langgraph_uq import InputError
from langgraph_uq.traces import read_runs

RUNS = [{"id": name, "messages": [{"role": "user", "content": "hi"}]} for name in ("007", "zoë, jr", "c")]
CLEAN = 'id,success\n007,true\n"zoë, jr",false\nc,\n'
SAVED_AS = {
    "clean": CLEAN.encode(),
    "Excel's UTF-8": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "Excel's Unicode text": "id\tsuccess\r\n007\tTRUE\r\nzoë, jr\tFALSE\r\n".encode("utf-16"),
    "semicolons": "sep=;\nThread ID;Note;Success\n007;a, b;1\nzoë, jr;;0\n".encode("cp1252"),
    "bars": "id | success\n007 | yes\nzoë, jr | no\n".encode(),
    "a title row": ("Outcomes, week 12\n\n" + CLEAN.replace("true", "Yes").replace("false", " No ") + ",\n").encode(),
    "a title in brackets": ("[Draft] outcomes\n" + CLEAN).encode(),
    "old Mac line ends": CLEAN.replace("\n", "\r").encode(),
    "joined files": (CLEAN + CLEAN).encode(),
}


@pytest.mark.parametrize("content", SAVED_AS.values(), ids=SAVED_AS)
def test_a_spreadsheet_as_people_save_it_gives_the_same_outcomes(tmp_path, content):
    (path := tmp_path / "outcomes.csv").write_bytes(content)
    for sources in ([*RUNS, path], [path, *RUNS]):
        assert [run.success for run in read_runs(sources)] == [True, False, None]


def test_labels_and_groups_come_too(tmp_path):
    (path := tmp_path / "labels.csv").write_text("id,call_id,label,group\nc,call_1,Wrong,ada\n")
    run = read_runs([*RUNS, path])[2]
    assert (run.labels, run.group) == ({"call_1": "wrong"}, "ada")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Title\nid,success\nc,maybe\n", r"csv:3: .*'maybe'"),
        ("id,success\nc,yes\nc,no\n", "csv:3: an earlier row"),
        ("id,success\n,yes\n", "csv:2: the row has no id"),
        ("", "no header row"),
        ("name,score\nc,1\n", "no header row"),
        ("id,success\n7,yes\n", "no run has the id '7'"),
    ],
)
def test_a_bad_row_is_named(tmp_path, content, cause):
    (path := tmp_path / "outcomes.csv").write_text(content)
    with pytest.raises(InputError, match=cause):
        read_runs([*RUNS, path])


def test_a_header_alone_is_not_passed_over_in_silence(tmp_path, caplog):
    (path := tmp_path / "outcomes.csv").write_text("id,success\n")
    assert len(read_runs([*RUNS, path])) == 3 and "no outcome" in caplog.text
