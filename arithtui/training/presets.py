"""Ready recipes. The faces import this before torch is loaded."""

from collections.abc import Callable, Sequence
from typing import cast

from arithtui.arithmetic.problems.sampling import available
from arithtui.arithmetic.problems.tasks import MAX_DIGITS, Sums, Task
from arithtui.base.errors import InputError
from arithtui.base.options import DEFAULT_STYLE, DETECTORS, KINDS, SUM_PROMPTS, check_choice
from arithtui.model.identity import Identity
from arithtui.probes.targets import OPERAND_TARGETS
from arithtui.training.recipe import Collection, Fitting, Part, Recipe, bytes_needed, prompts_for

PRESETS = {
    "quick": "Usable probes for a new model: everyday steps, and sums up to where it errs",
    "standard": "What the samples are: four operations in many sizes, typed and in word problems",
    "reasoning": "For a larger model, which can solve word problems: their steps, and long sums",
    "paper-a": "Paper A: 800 balanced 3-digit sums, the first digit, all its probes and detectors",
    "paper-b": "Paper B: 10,000 sums of three 10-digit numbers, up to the first wrong digit",
}
# From easy to hard: the sizes that are tried to find where a model errs.
LADDER = (*(f"add:2x{n}" for n in (2, 3, 4, 5, 6, 8, 10)), "add:3x10", "add:4x10", "add:5x12")
_MOST_BYTES = 36 * 10**9  # of a preset's store
_FEWEST = 200  # problems, to which a task is cut down
_OFTEN, _ENOUGH = 0.5, 0.05
# Each operation has to be validated by itself, so these hold out more than the usual tenth.
_QUICK_EVERYDAY: tuple[Part, ...] = (
    Part(task="everyday-words", prompt=DEFAULT_STYLE, count=58, variants=7, validation=0.3),
    Part(task="everyday", prompt=SUM_PROMPTS[0], count=1_300, validation=0.16),
    Part(task="everyday:long", prompt=SUM_PROMPTS[0], count=80, validation=0.16),
)
_WEAK_SHARE = 0.85  # of those, for a model that errs on short sums, and so shows more errors
_SHORT = 4  # digits, up to which everyday steps cover sums of unequal lengths
_WORD_PARTS = (
    Part(task="words", prompt="structured", count=1_500, variants=3),
    Part(task="everyday-words", prompt="structured", count=1_500, variants=5),
    Part(task="everyday-words", prompt="free", count=380, variants=7),
)
_SOLUTION_PARTS = (
    Part(task="solution-steps", prompt=SUM_PROMPTS[0], count=4_000),
    Part(task="solutions", prompt="structured", count=1_200, variants=2),
    Part(task="solutions", prompt="free", count=2_000, variants=2),
    Part(task="questions", prompt="structured", count=760, variants=3),
    Part(task="questions", prompt="free", count=570, variants=5),
)
_WORKED_PARTS = (
    Part(task="solutions", prompt="worked", count=500, variants=2),
    Part(task="questions", prompt="worked", count=300, variants=3),
)
_REASONING_TASKS = [
    ("everyday", 2_000),
    ("everyday:long", 400),
    ("add:2x1", 100),
    *((f"add:2x{digits}", 60 * digits) for digits in range(2, 7)),
    ("add:2x1-5u", 200),
    ("sub:2x1-5", 250),
    *((f"add:{terms}x2", 120) for terms in (3, 4, 5)),
    ("mul:3x1", 100),
    ("mul:2x2", 250),
    ("mul:3x2", 100),
    ("div:3x1", 100),
]

# The share of a task's problems that the model gets wrong, under a prompt and a sampling.
ErrorRate = Callable[[str, str, str], float]


def preset(name: str, error_rate: ErrorRate, seed: int = 0, solutions: str | None = None) -> Recipe:
    check_choice("preset", name, PRESETS)
    if solutions and name not in ("standard", "reasoning"):
        raise InputError("Of the presets, only standard and reasoning take a file of solutions.")
    if name == "paper-a":
        # Enough for the rarer of right and wrong to make up half of the 920 that are kept.
        rate = error_rate("add:2x3", "paper-a-2", "balanced")
        pool = min(round(560 / max(min(rate, 1 - rate), 0.005), -2), 120_000)
        part = Part(task="add:2x3", prompt="paper-a-2", count=int(pool))
        targets = ("model_digit", "true_digit", "error", *OPERAND_TARGETS)
        return Recipe(
            collection=Collection(parts=(part,), seed=seed, sampling="balanced"),
            fitting=Fitting(
                targets=targets, detectors=DETECTORS[1:], hidden=512, balanced=800, seed=seed
            ),
        )
    if name == "paper-b":
        parts = _parts([("add:3x10", 10_000)])
        return Recipe(
            collection=Collection(parts=parts, seed=seed, sampling="until-error"),
            fitting=Fitting(
                targets=(*Fitting().targets, "carry"),
                kinds=("logistic", "mlp"),
                detectors=("single-mlp",),
                hidden=256,
                rows=100_000,
                seed=seed,
            ),
        )
    if name == "reasoning":
        parts = _parts(_REASONING_TASKS) + _reasoning_words(bool(solutions))
        collection = Collection(parts=parts, seed=seed, solutions=solutions)
        # Without circular probes and with small MLPs, a set of width 2,048 stays under 20 MB.
        kinds, detectors = (
            [n for n in names if "circular" not in n] for names in (KINDS, DETECTORS)
        )
        fitting = Fitting(
            kinds=tuple(kinds), detectors=tuple(detectors), hidden=16, rows=16_000, seed=seed
        )
        return Recipe(collection=collection, fitting=fitting)
    size = _size_that_errs(error_rate)
    if name == "quick":
        epochs = 7 if size.max_digits < _SHORT else 16  # longer sums take more learning
        return Recipe(
            collection=Collection(parts=_quick(size), seed=seed),
            fitting=Fitting(rows=4_000, units=384, epochs=epochs, seed=seed),
        )
    parts = _parts(_standard(size)) + _WORD_PARTS
    parts += (*_SOLUTION_PARTS, *_WORKED_PARTS) if solutions else ()
    parts += (Part(task="everyday-words", prompt="worked", count=300, variants=4),)
    collection = Collection(parts=parts, seed=seed, solutions=solutions)
    return Recipe(
        collection=collection, fitting=Fitting(rows=32_000, units=640, epochs=12, seed=seed)
    )


def capped(collection: Collection, model: Identity) -> Collection:
    """With fewer problems of each large task, if the model's states would take too much disk."""
    for fewest in (_FEWEST, 1):  # the small tasks too, if that was not enough
        share = min(_MOST_BYTES / bytes_needed(collection, model), 1)
        parts = tuple(
            p.model_copy(update={"count": max(int(p.count * share), min(p.count, fewest))})
            for p in collection.parts
        )
        collection = collection.model_copy(update={"parts": parts})
    return collection


def parts_for(tasks: Sequence[str], count: int, prompts: Sequence[str] = ()) -> tuple[Part, ...]:
    """`count` problems of each task, under those `prompts` that suit it, or its usual one."""
    for prompt in prompts:
        check_choice(
            "prompt for these tasks:", prompt, {p: p for t in tasks for p in prompts_for(t)}
        )
    return tuple(
        Part(task=task, prompt=prompt, count=count)
        for task in dict.fromkeys(str(Task.parse(task)) for task in tasks)
        for prompt in [p for p in prompts_for(task) if p in prompts] or prompts_for(task)[:1]
    )


def _size_that_errs(error_rate: ErrorRate) -> Sums:
    rates = {}
    for task in LADDER:
        rates[task] = error_rate(task, SUM_PROMPTS[0], "until-error")
        if rates[task] >= _OFTEN:
            break
    hardest = max(rates, key=rates.__getitem__)
    if rates[hardest] < _ENOUGH:
        raise InputError(
            f"The model hardly errs on any sum up to {LADDER[-1]}, so there is nothing to learn "
            "from. Try a subtraction task, such as sub:5x12, or a smaller model."
        )
    return cast(Sums, Task.parse(hardest))


def _quick(size: Sums) -> tuple[Part, ...]:
    """The size at which the model errs comes last. Short sums are followed a digit further."""
    longest = size.max_digits + (size.max_digits <= _SHORT)
    others = [f"add:2x{n}" for n in range(3, longest + 1) if f"add:2x{n}" != str(size)]
    sums = [("add:2x2", 100)] * (size.max_digits > 2)
    sums += [(task, min(64 * size.max_digits, 900 // len(others))) for task in others]
    unequal = Part(task=f"add:2x1-{longest}u", prompt=SUM_PROMPTS[0], count=50 * longest)
    everyday = (*_QUICK_EVERYDAY, unequal) if longest > _SHORT else _QUICK_EVERYDAY
    if size.max_digits < _SHORT:
        everyday = tuple(
            part.model_copy(update={"count": round(_WEAK_SHARE * part.count)}) for part in everyday
        )
    return everyday + _parts([*sums, (str(size), 650)])


def _reasoning_words(from_file: bool) -> tuple[Part, ...]:
    """People's solutions are read in one pass, which is far cheaper than the model's own."""
    read, solved = ("solutions", "questions") if from_file else ("everyday-words",) * 2
    return (
        Part(task=read, prompt="worked", count=280, variants=2, enlarged=2),
        Part(task=solved, prompt="worked", count=180, variants=2, enlarged=2),
        Part(task=solved, prompt="free", count=40, variants=4, enlarged=2),
        Part(task=read, prompt="structured", count=80, variants=2, enlarged=1),
    )


def _standard(size: Sums) -> list[tuple[str, int]]:
    n, digits = size.operands, size.max_digits
    longer, longest = (min(digits + more, MAX_DIGITS) for more in (1, 2))
    return [
        ("add:2x1", 100),
        ("sub:2x1", 55),
        (f"add:{n}x{digits - 1}", 2_000),
        (str(size), 4_500),
        (f"add:{n}x{longer}", 4_500),
        (f"add:{n}x{longest}", 5_500),
        (f"add:2x1-{longer}u", 8_000),
        (f"add:2x1-{longest}u", 1_000),
        (f"sub:2x{digits - 1}", 2_000),
        (f"sub:2x{digits}", 10_000),
        (f"sub:2x1-{longer}", 2_500),
        (f"add:3x1-{digits}", 500),
        *((f"{operator}:{n}x1", 4_500) for operator in ("mul", "div") for n in (1, 2, 3)),
        ("mul:2x2", 1_000),
        ("everyday", 18_000),
    ]


def _parts(tasks: list[tuple[str, int]]) -> tuple[Part, ...]:
    return tuple(
        Part(task=task, prompt=SUM_PROMPTS[0], count=min(count, available(Task.parse(task))))
        for task, count in dict(tasks).items()
    )
