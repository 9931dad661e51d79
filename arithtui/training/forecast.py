"""What to expect of a run, from short trials on the loaded model."""

import time
from dataclasses import dataclass

import torch

from arithtui.arithmetic.problems.sampling import problems
from arithtui.arithmetic.problems.tasks import Task
from arithtui.base.options import SUM_PROMPTS
from arithtui.base.progress import Stage, silent
from arithtui.model.identity import Identity
from arithtui.model.language_model import LanguageModel
from arithtui.training.collecting import decoder_for, observe
from arithtui.training.fit import probe_names
from arithtui.training.recipe import Collection, Part, Recipe, bytes_needed, rows_expected
from arithtui.training.run import usual_store
from arithtui.training.store import MANIFEST, StoreManifest

# What a word problem costs, in tokens of a sum's prompt. One that is generated costs about three.
_SOLVED_TOKENS = {"structured": 220, "worked": 300, "free": 650}
_READ_TOKENS = 170  # where people wrote the solution
_VARIANT_TOKENS = 50
_THINKING = 5  # times as many
_STYLE_TRIALS, _STYLE_TRIALS_FROM_A_FILE = 24, 72  # problems, in each style
_EXAMPLE_TOKENS = 7_000  # to choose the examples

# What fitting costs, in multiply-adds of a large product.
_TRAINING_SHARE = 0.8
_STEP = 3  # a forward pass, and a backward one of twice the size
_PROBE_EPOCHS, _FEWEST_PROBE_ROWS = 8, 32_000
_PROBE_OVERHEAD = 16  # outputs: its loss and its update cost as much as so many more
_SPECTRA = 30  # times the cube of the width: the eigenvectors for one layer's ridge regressions
_SMALL_READERS = 3e9  # times the width: the control, the selective reader and the readers' twins
_READER_WEIGHTS = 12  # times the square of its units
_FEWEST_READER_ROWS = 100_000
_TWINS = 1.5  # times the work without them


@dataclass(frozen=True)
class Forecast:
    seconds: float
    disk_bytes: int  # still to be written
    collected: float  # the share of the store that an earlier run left


def forecast(model: LanguageModel, recipe: Recipe) -> Forecast:
    collection = recipe.checked(model.identity.layers).collection
    needed = bytes_needed(collection, model.identity)
    folder = usual_store(model.identity, collection)
    shards = len(list(folder.glob("shard-*")))
    collected = shards and shards / StoreManifest.read(folder / MANIFEST).shards
    tokens = sum(
        part.count * _tokens(part, collection.wording.thinking) for part in collection.parts
    )
    seconds = ((1 - collected) * tokens + _trial_tokens(collection)) * _seconds_a_token(model)
    seconds += _fitting_work(recipe, model.identity) * _seconds_a_product(model.device)
    return Forecast(seconds, round(needed * (1 - collected)), collected)


def _fitting_work(recipe: Recipe, model: Identity) -> float:
    collection, fitting = recipe.collection, recipe.fitting
    rows = _TRAINING_SHARE * rows_expected(collection)
    learnt = min(fitting.balanced or rows, fitting.rows or rows)
    names = probe_names(fitting, fitting.detectors)
    outputs = sum(_PROBE_OVERHEAD + fitting.hidden * name.startswith("mlp") for name in names)
    layers = len(fitting.layers or collection.layers_of(model.layers)) * len(collection.streams)
    work = max(learnt * _PROBE_EPOCHS, _FEWEST_PROBE_ROWS) * layers * model.width * outputs
    solving = _SPECTRA * layers * model.width**3 * bool({"linear", "circular"} & {*fitting.kinds})
    small_readers = 0.0
    if "fused" in fitting.detectors and collection.sampling == "live":
        small_readers = _SMALL_READERS * model.width
        read = max(rows * fitting.epochs, _FEWEST_READER_ROWS)
        work += read * _READER_WEIGHTS * fitting.units**2
    return _TWINS * (_STEP * work + solving) + small_readers


def _trial_tokens(collection: Collection) -> float:
    """What the model is asked after the fit: examples, and word problems if styles compete."""
    styles = {part.prompt for part in collection.parts if part.words}
    count = _STYLE_TRIALS_FROM_A_FILE if collection.solutions else _STYLE_TRIALS
    solved = sum(_SOLVED_TOKENS[style] for style in styles)
    return _EXAMPLE_TOKENS + (count * solved if len(styles) > 1 else 0)


def _tokens(part: Part, thinking: bool = False) -> float:
    if part.words or thinking:
        solved = _SOLVED_TOKENS.get(part.prompt, _SOLVED_TOKENS["free"]) * _THINKING**thinking
        variants = (part.variants + part.enlarged) * _VARIANT_TOKENS
        return (_READ_TOKENS if part.task == "solutions" else solved) + variants
    task = Task.parse(part.task)
    digits = task.max_digits
    return 2 * task.operands * (digits + 2) + digits + (10 if part.prompt == SUM_PROMPTS[0] else 14)


def _seconds_a_token(model: LanguageModel) -> float:
    part = Part(task="add:2x3", prompt=SUM_PROMPTS[0], count=12)
    trial, stage = problems(Task.parse(part.task), part.count + 1, 0), Stage(silent, "", 0)
    how = Collection(parts=(part,))
    decoder = decoder_for(model, how, part)
    list(observe(decoder, trial[:1], how, part, stage))
    began = time.perf_counter()
    list(observe(decoder, trial[1:], how, part, stage))
    return (time.perf_counter() - began) / part.count / _tokens(part)


def _seconds_a_product(device: torch.device) -> float:
    """For one multiply-add, in a product of the size that fitting makes."""
    left, right = torch.ones(256, 2048, device=device), torch.ones(2048, 512, device=device)
    times = []
    for _ in range(5):
        began = time.perf_counter()
        float((left @ right)[0, 0])
        times.append(time.perf_counter() - began)
    return min(times) / (256 * 2048 * 512)
