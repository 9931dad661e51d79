"""Filling an activation store, a shard at a time, so that a run can stop anywhere and resume."""

import hashlib
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import torch
from filelock import FileLock, Timeout

from arithtui.arithmetic.problems.problem import Problem
from arithtui.arithmetic.problems.tasks import Task
from arithtui.base.errors import ArithtuiError, InputError
from arithtui.base.progress import Progress, Report, Stage, silent
from arithtui.model.decoder import Decoder
from arithtui.model.language_model import LanguageModel
from arithtui.model.memory import advice_if_out_of_memory
from arithtui.model.tape import Decoding, drive
from arithtui.training.contexts import STEPS, THINKING_TOKENS, WORD_TOKENS, prompt_for
from arithtui.training.observing import Observation, observe_problem
from arithtui.training.planning import plan_problems
from arithtui.training.recipe import Collection, Part, bytes_needed
from arithtui.training.rows import Rows
from arithtui.training.store import (
    MANIFEST,
    Store,
    StoreManifest,
    in_16_bits,
    shard_path,
    write_shard,
)

_SHARD_SUMS, _SHARD_WORDS = 256, 96
# On a GPU: the most that the cache is to hold, and the slots, as each token attends over them all.
_CACHE_BYTES, _MOST_SLOTS = 700 * 10**6, 16_384
_PROMPT_TOKENS, _QUESTION_TOKENS, _STEP_TOKENS = 400, 40, 14


def collect(
    model: LanguageModel, collection: Collection, folder: Path, report: Report = silent
) -> Store:
    """Collect what `folder` still lacks of `collection`."""
    collection.checked(model.identity.layers)
    report(Progress("Choosing problems"))
    planned = [plan_problems(collection, part) for part in collection.parts]
    shards = [
        (number, range(first, min(first + size, len(problems))))
        for number, (part, problems) in enumerate(zip(collection.parts, planned, strict=True))
        for size in [_SHARD_WORDS if part.words else _SHARD_SUMS]
        for first in range(0, len(problems), size)
    ]
    manifest = StoreManifest(
        model=model.identity,
        collection=collection,
        problems_digest=_digest(model, collection, planned),
        shards=len(shards),
    )
    with locked(folder):
        _claim(folder, manifest)
        missing = [i for i in range(len(shards)) if not shard_path(folder, i).exists()]
        total, left = sum(map(len, planned)), sum(len(shards[i][1]) for i in missing)
        _check_room(folder, bytes_needed(collection, model.identity) * left // total)
        stage = Stage(report, "Collecting", total, "problems", done=total - left)
        for index in missing:
            part, numbers = shards[index]
            problems = {number: planned[part][number] for number in numbers}
            with advice_if_out_of_memory("Collect fewer streams, or use --device cpu."):
                _collect_shard(model, collection, part, problems, shard_path(folder, index), stage)
    return Store(folder)


def decoder_for(model: LanguageModel, collection: Collection, part: Part) -> Decoder:
    generates = part.words or collection.wording.thinking
    return Decoder(model, collection.streams, frugal=True, generates=generates)


def observe(
    decoder: Decoder, problems: Sequence[Problem], collection: Collection, part: Part, stage: Stage
) -> Iterator[tuple[int, list[Observation]]]:
    """Each problem's index and rows, as they are finished."""

    def observed(problem: Problem) -> Decoding[None]:
        rows = yield from observe_problem(decoder.model, problem, collection, part)
        yield tuple(rows)

    decodings = ([observed(problem)] for problem in problems)
    for number, rows in drive(decoder, decodings, _together(decoder, collection, part)):
        stage.advance(rows is not None)
        if rows:
            yield number, list(rows)


def _together(decoder: Decoder, collection: Collection, part: Part) -> int:
    """How many problems to have under way.

    A sum brings all its tokens to one pass, and so does a solution that people wrote. A problem
    that the model solves brings one to each.
    """
    share = 0.1 if part.task == "solutions" else 2
    count = round(share * decoder.batch) if part.words else decoder.prompts
    if decoder.frugal:
        slots = min(_CACHE_BYTES // _cached_bytes(decoder.model), _MOST_SLOTS)
        count = min(count, (slots - _PROMPT_TOKENS) // _most_tokens(collection, part))
    return max(1, count)


def _most_tokens(collection: Collection, part: Part) -> int:
    """That one problem has in the cache at once."""
    task, thinks = Task.parse(part.task), collection.wording.thinking
    if not (part.words or thinks):  # each digit stands in the question twice, and in its result
        return _QUESTION_TOKENS + task.max_digits * (2 * task.operands + 3)
    reply = THINKING_TOKENS if thinks else WORD_TOKENS
    return _QUESTION_TOKENS + reply + STEPS * (1 + part.variants + part.enlarged) * _STEP_TOKENS


def _cached_bytes(model: LanguageModel) -> int:
    """Of one token's keys and values."""
    width = getattr(model.config, "head_dim", None) or model.identity.width // model.heads
    return 2 * len(model.blocks) * model.key_heads * width * model.dtype.itemsize


def _collect_shard(
    model: LanguageModel,
    collection: Collection,
    part: int,
    problems: dict[int, Problem],
    path: Path,
    stage: Stage,
) -> None:
    # A new decoder makes even the rounding independent of where a run was resumed.
    decoder, numbers = decoder_for(model, collection, collection.parts[part]), list(problems)
    layers = list(collection.layers_of(model.identity.layers))
    asked = list(problems.values())
    labels: dict[int, list[dict[str, object]]] = {}
    states = {}
    for index, rows in observe(decoder, asked, collection, collection.parts[part], stage):
        chances = torch.stack([row.prediction.symbols for row in rows]).tolist()
        place = {"part": part, "problem": numbers[index]}
        labels[index] = [
            row.labels | place | {"model_symbols": each}
            for row, each in zip(rows, chances, strict=True)
        ]
        by_stream = [
            torch.stack([row.prediction.states[stream] for row in rows])[:, layers]
            for stream in collection.streams
        ]
        states[index] = in_16_bits(torch.stack(by_stream, 1))
    empty = torch.empty(0, len(collection.streams), len(layers), model.identity.width)
    rows_in_order = Rows.of([row for index in sorted(labels) for row in labels[index]])
    write_shard(path, rows_in_order, [in_16_bits(empty), *(states[i] for i in sorted(labels))])


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other runs out of `folder`. The system frees the lock when its process dies."""
    new = not folder.exists()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / ".lock").acquire(timeout=0)
    except Timeout as error:
        raise ArithtuiError(
            f"Another run is using {folder}. Wait for it, stop it, or choose another folder."
        ) from error
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from error
    with lock:
        try:
            yield
        finally:
            if new and [path.name for path in folder.iterdir()] == [".lock"]:
                shutil.rmtree(folder, ignore_errors=True)  # a run that wrote nothing leaves nothing


def _claim(folder: Path, manifest: StoreManifest) -> None:
    if not (folder / MANIFEST).exists():
        if any(not path.name.startswith(".") for path in folder.iterdir()):
            raise InputError(f"{folder} holds other files. Choose an empty or a new folder.")
        manifest.write(folder / MANIFEST)
        return
    found = StoreManifest.read(folder / MANIFEST)
    found.model.require(manifest.model, folder)
    differing = [k for k, v in found.collection if v != getattr(manifest.collection, k)]
    if differing or found.problems_digest != manifest.problems_digest:
        what = ", ".join(differing).replace("parts", "tasks, counts or prompts") or "problems"
        raise InputError(
            f"{folder} was collected with another recipe (other {what}). "
            "Repeat the command that began it, delete it, or choose another folder."
        )


def _digest(model: LanguageModel, collection: Collection, planned: list[list[Problem]]) -> str:
    digest = hashlib.sha256()
    for part, problems in zip(collection.parts, planned, strict=True):
        prompt = prompt_for(model, part.prompt, problems[0], collection.wording)
        digest.update(str(prompt.tokens).encode())
        digest.update("\n".join(problem.question for problem in problems).encode())
    return digest.hexdigest()[:16]


def _check_room(folder: Path, needed: int) -> None:
    free = shutil.disk_usage(folder).free
    if needed > free:
        raise ArithtuiError(
            f"The disk is too full: {folder} needs about {needed / 1e9:.1f} GB more and has "
            f"{free / 1e9:.1f} GB. Free some space, or collect fewer problems or layers."
        )
