"""Tuning a draft on a team's runs, and exporting it."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from langgraph_uq.draft.architecture import read_architecture
from langgraph_uq.draft.export import TOKENIZER_FILE, export, source_folder
from langgraph_uq.draft.settings import Device
from langgraph_uq.draft.tokens import Encoder
from langgraph_uq.draft.weights import Weights
from langgraph_uq.errors import InputError, require_extra
from langgraph_uq.monitor import Monitor
from langgraph_uq.traces import Run
from langgraph_uq.training.distill.lessons import hold_out, make_lessons

_STATE_FILE = Path("training", "state.pt")
_PASSES = 2


@dataclass(frozen=True, kw_only=True)
class Course:
    """`steps` and `minutes` each end the training. `steps` counts earlier sittings too, and `minutes` only this one."""

    model: str
    window: int
    turns: Literal["writes", "all"] = "writes"
    teacher: bool = False
    steps: int | None = None
    minutes: float | None = None
    rank: int = 16
    learning_rate: float = 5e-4
    device: Device = "auto"


OnStep = Callable[[int, int, float], None]
"""Is told the steps done, the steps planned, and the latest loss."""


def distill(runs: Sequence[Run], monitor: Monitor, course: Course, folder: Path, on_step: OnStep) -> dict[str, Any]:
    """Leaves in `folder` the merged model, its export in `onnx`, and the state from which training resumes."""
    require_extra("distill", "distilling", "torch", "transformers", "peft")
    from langgraph_uq.training.distill.student import BATCH, Student

    if folder.exists() and not (folder / _STATE_FILE.parent).is_dir() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} already holds other files: choose an empty or new folder")
    source = source_folder(course.model, None)
    shape, encoder = read_architecture(source / "config.json", course.model), Encoder(source / TOKENIZER_FILE)
    window, start = min(course.window, shape.context), shape.bos_token or 0
    lessons, held_out = hold_out(make_lessons(runs, monitor, encoder, window, start, course.turns, course.teacher))
    described = (Weights(source).digest(), course.rank, course.learning_rate, lessons)
    student = Student(source, course.rank, course.learning_rate, course.device)
    try:
        student.resume(folder / _STATE_FILE, hashlib.sha256(repr(described).encode()).hexdigest())
        resumed_at, steps = student.step, course.steps or -(-_PASSES * len(lessons) // BATCH)
        for loss in student.train(lessons, steps, course.minutes):
            on_step(student.step, steps, loss)
        before, after = student.surprisal(held_out, tuned=False), student.surprisal(held_out, tuned=True)
        student.save_merged(folder)
        (folder / TOKENIZER_FILE).write_bytes((source / TOKENIZER_FILE).read_bytes())
    except OSError as error:
        raise InputError(f"{folder}: cannot be written: {error}") from None
    exported = export(folder, output=folder / "onnx", precision="float16" if student.device == "cuda" else "int8")
    return {
        "draft": str(exported.folder),
        "turns": len(lessons),
        "steps": student.step,
        "planned_steps": steps,
        "resumed_at": resumed_at,
        "held_out_turns": len(held_out),
        "held_out_surprisal": {"before": before, "after": after},
    }
