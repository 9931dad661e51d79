"""What a probe set covers, what it does not, and why, in plain sentences."""

from collections import defaultdict
from collections.abc import Iterable

from arithtui.base.options import STYLES
from arithtui.probes.manifest import Manifest
from arithtui.probes.step_kind import STEPS, StepKind

_OPERATORS = ("add", "sub", "mul", "div")


def coverage_in_words(manifest: Manifest) -> list[str]:
    sentences = _by_prompt("Covers", manifest.coverage) or ["Covers nothing."]
    if _styles(manifest):
        sentences.append(f"Word problems get the {manifest.style} style unless you choose another.")
    return sentences + gaps_in_words(manifest)


def gaps_in_words(manifest: Manifest) -> list[str]:
    rare = "; ".join(_missing(manifest))
    asked_again = filter(manifest.covers, manifest.judged_only)
    own = manifest.wording.flags()
    return [
        *([f"Only questions that are asked with {own} are covered."] if own else []),
        *_by_prompt("Left out, as correction spoilt right results,", manifest.harmed),
        *_by_prompt("Repaired only by asking the model again,", asked_again),
        *_by_prompt("Left out, as validation did not show them to be read,", manifest.unproven),
        f"Not covered, for want of enough steps to train and validate on: {rare}. "
        "A step that is not covered is shown, but never corrected.",
    ]


def _missing(manifest: Manifest) -> list[str]:
    """The operations and styles of which the set says nothing else, and then all the rest."""
    met = (*manifest.coverage, *manifest.harmed, *manifest.unproven)
    missing = []
    for prompt in dict.fromkeys(kind.prompt for kind in met):
        known = {kind.operator for kind in met if kind.prompt == prompt}
        if absent := [STEPS[operator] for operator in _OPERATORS if operator not in known]:
            missing.append(f"{', '.join(absent)} {_where(prompt)}")
    unmet = [style for style in STYLES if all(kind.prompt != style for kind in met)]
    if unmet == list(STYLES):
        missing.append("word problems")
    elif unmet:
        missing.append(f"word problems in the {' or '.join(unmet)} style")
    return [*missing, "any size or kind that is not named above"]


def _styles(manifest: Manifest) -> set[str]:
    return {kind.prompt for kind in manifest.coverage} & set(STYLES)


def _by_prompt(opening: str, kinds: Iterable[StepKind]) -> list[str]:
    words = defaultdict(list)
    for kind in sorted(kinds, key=lambda kind: (kind.prompt in STYLES, _rank(kind))):
        words[kind.prompt].append(kind.in_words())
    return [f"{opening} {_where(p)}: {'; '.join(dict.fromkeys(w))}." for p, w in words.items()]


def _rank(kind: StepKind) -> tuple[int, ...]:
    return list(STEPS).index(kind.operator), kind.decimals, kind.operands, kind.digits


def _where(prompt: str) -> str:
    return f"in {prompt} word problems" if prompt in STYLES else f"when typed (prompt {prompt})"
