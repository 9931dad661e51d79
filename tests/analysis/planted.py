"""A store whose states are made by hand, so that each analysis has a known answer.

The model senses Φ with noise SIGMA and errs in no other way. From layer COMPUTED the states hold
the raw sum, Φ and its digit, and from layer SAID they hold the digit where its head reads it.
"""

import numpy as np
import torch

from arithtui.analysis.catalogue import Request
from arithtui.analysis.run import analyze
from arithtui.arithmetic.operations.operation import operation_of
from arithtui.arithmetic.problems.sampling import problems
from arithtui.arithmetic.problems.tasks import Task
from arithtui.base.symbols import NO_DIGIT
from arithtui.model.identity import Identity
from arithtui.training.recipe import STREAMS, Collection, Part
from arithtui.training.rows import Rows, position_labels, step_labels
from arithtui.training.store import MANIFEST, StoreManifest, in_16_bits, shard_path, write_shard

SIGMA = 0.15
COMPUTED, SAID, CARRY_BLOCK, RAW_SUM_BLOCK = 3, 5, 3, 4
IDENTITY = Identity(name="planted", fingerprint="0", layers=7, width=48)
HEAD, HIDDEN_DIGIT, RAW_SUM, POTENTIAL = slice(0, 10), slice(11, 21), slice(21, 31), 31


class Model:
    """Its head reads the first ten coordinates."""

    identity, device, digit_tokens = IDENTITY, torch.device("cpu"), list(range(10))

    def unembed(self, residual):
        return 10 * residual[..., : NO_DIGIT + 1]

    def head(self, residual):
        return self.unembed(residual).softmax(-1)

    def symbol_of(self, tokens):
        return tokens


def run(name, store, mark=None, **settings):
    return analyze(Request(name, store, **settings), Model(), mark=mark)


def rows_of(result, view=0):
    """A view's table as it is saved, by the first cell of each row and then by column."""
    table = result.views[view].table.flat()
    return {row[0]: dict(zip(table.columns, row, strict=True)) for row in table.rows}


def series_of(result, label, view=0):
    (series,) = (s for s in result.views[view].plot.series if s.label == label)
    return series


def write_store(
    folder, count=1_500, sigma=SIGMA, prompts=("paper-b",), reshape=None, parts=(), model=IDENTITY
):
    """`reshape(rows, random)` may give other [rows, width] states, for every layer.

    A `model` with more layers repeats the last one.
    """
    parts = parts or [Part(task="add:2x4", prompt=p, count=count // len(prompts)) for p in prompts]
    random = np.random.default_rng(0)
    rows, sensed = _rows(random, parts, sigma)
    states = _states(random, rows, sensed)
    if reshape:
        states["residual"][:] = reshape(rows, random)[:, None]
    collection = Collection(parts=parts, streams=STREAMS)
    manifest = StoreManifest(model=model, collection=collection, problems_digest="", shards=1)
    manifest.write(folder / MANIFEST)
    layers = np.arange(model.layers).clip(max=IDENTITY.layers - 1)
    stacked = np.stack([states[stream][:, layers] for stream in STREAMS], 1)
    write_shard(shard_path(folder, 0), rows, [in_16_bits(torch.from_numpy(stacked).float())])
    return folder


def _steps(random, parts):
    """Each with its part's number. A sum of two operands is no longer than they are."""
    for number, part in enumerate(parts):
        task, drawn = Task.parse(part.task), 0
        if not part.task.startswith("add"):
            yield from ((number, operation_of(p.expression)) for p in problems(task, part.count, 0))
            continue
        unit = 10 ** (task.max_digits - 1)
        while drawn < part.count:
            operands = random.integers(unit, 9 * unit, task.operands)
            if task.operands > 2 or operands.sum() < 10 * unit:
                drawn += 1
                yield number, operation_of("+".join(map(str, operands)))


def _rows(random, parts, sigma):
    labels, sensed = [], []
    for problem, (part, step) in enumerate(_steps(random, parts)):
        for position, place in enumerate(reversed(range(len(step.result)))):
            due = step.due_at(place)
            if column := due.column:
                felt = column.carry_potential and column.carry_potential + random.normal(0, sigma)
                said = (column.raw_sum + int(np.clip(felt, *step.shape.carries))) % 10
            else:
                felt, said = 0, (due.symbol + (random.random() < sigma)) % 10
            sensed.append(felt)
            labels.append(
                step_labels(step)
                | position_labels(due)
                | {
                    "part": part,
                    "problem": problem,
                    "split": (0, 0, 0, 1, 2)[problem % 5],
                    "position": position,
                    "back": min(position, 1),
                    "right_prefix": True,
                    "reprompted": False,
                    "model_digit": said,
                    "model_symbol": said,
                    "model_symbols": np.eye(NO_DIGIT + 1)[said],
                }
            )
    return Rows.of(labels), np.array(sensed)


def _states(random, rows, sensed):
    shape, one_hot = (len(rows), IDENTITY.layers, IDENTITY.width), np.eye(10)
    states = {stream: random.normal(0, 0.01, shape) for stream in STREAMS}
    for values in states.values():
        values[..., -1] += 3  # a large shared part, as real states have
    residual, raw_sum = states["residual"], one_hot[rows.raw_sum % 10][:, None]
    remainder = one_hot[rows.remainder % 10][:, None]
    residual[:, COMPUTED:SAID, HIDDEN_DIGIT] += one_hot[rows.model_digit][:, None]
    residual[:, COMPUTED:, RAW_SUM] += raw_sum
    residual[:, COMPUTED:, RAW_SUM] += (rows.remainder >= 0)[:, None, None] * remainder
    residual[:, COMPUTED:SAID, POTENTIAL] += rows.carry_potential[:, None]
    # The state slides from the digit with no carry to the next, passing halfway at Φ = 1.
    higher = np.clip(sensed - 0.5, 0, 1)[:, None, None]
    residual[:, SAID:, HEAD] += (1 - higher) * raw_sum + higher * np.roll(raw_sum, 1, -1)
    states["attention"][:, CARRY_BLOCK, 0] += rows.carry
    states["mlp"][:, RAW_SUM_BLOCK, :10] += raw_sum[:, 0]
    # Under a second prompt, everything is written in other coordinates.
    residual[rows.part == 1] = residual[rows.part == 1][..., ::-1]
    return states
