"""A probe set's model card: the README.md that the hub shows when its folder is published."""

import hashlib
import re
from pathlib import Path

from arithtui.base.display import printable
from arithtui.base.files import write_whole
from arithtui.probes import hub
from arithtui.probes.coverage_words import gaps_in_words
from arithtui.probes.manifest import Manifest
from arithtui.probes.summaries import main_tables
from arithtui.render.tables import Table

CARD = "README.md"

_SEAL = b"<!-- Written by arithtui, which leaves this file alone once it is edited. "
_MARKUP = re.compile(r"[\\`*_\[\]<>|&$~]")


def write_card(folder: Path, manifest: Manifest) -> bool:
    """Gives False, and writes nothing, if the folder has a README that is not ours."""
    path = folder / CARD
    if path.is_symlink() or (path.exists() and not is_ours(path)):
        return False
    write_whole(path, _sealed(card_text(manifest).encode()))
    return True


def is_ours(path: Path) -> bool:
    """Whether it is a card that nobody has edited."""
    try:
        content = path.read_bytes()
    except OSError:
        return False
    return content == _sealed(content.rpartition(_SEAL)[0])


def card_text(manifest: Manifest) -> str:
    from huggingface_hub import ModelCardData

    model = manifest.model.name
    is_on_hub = hub.is_name(model) and not Path(model).exists()
    shown = model if is_on_hub else Path(model).name  # a local path is nobody else's business
    option = model if is_on_hub else "FOLDER"
    header = ModelCardData(
        library_name="arithtui",
        tags=["interpretability", "probes", "arithmetic"],
        base_model=model.partition("@")[0] if is_on_hub else None,
        base_model_relation="adapter" if is_on_hub else None,
    )
    sections = [
        f"---\n{header.to_yaml()}\n---",
        f"# Arithmetic probes for {_text(shown)}",
        "A probe set for arithtui. It reads the model's hidden states while the model does "
        "arithmetic. It fits only the weights with the fingerprint "
        f"{_text(manifest.model.fingerprint)}, and holds only JSON and safetensors.",
        "## Use",
        "With this repository's name for `OWNER/NAME`:",
        f'    arithtui ask "348 + 275" --model {option} --probes OWNER/NAME',
        "## Coverage",
        "The set was validated on these kinds of step, and corrects no others.",
        _markdown(coverage_table(manifest)),
        *map(_text, gaps_in_words(manifest)),
        "## Scores",
    ]
    for table in main_tables(manifest):
        sections += [f"{_text(table.title)}:", _markdown(table)]
    sections += map(_text, remarks(manifest))
    return "\n\n".join(sections) + "\n\n"


def coverage_table(manifest: Manifest) -> Table:
    return Table(
        title="The kinds of step that are covered",
        columns=("prompt", "kind", "meaning"),
        rows=tuple((kind.prompt, str(kind), kind.in_words()) for kind in manifest.coverage),
    )


def remarks(manifest: Manifest) -> list[str]:
    """What a reader of the tables should also know."""
    sentences = []
    if manifest.selectivity:
        sentences.append(
            "The twin is the same reader, fitted on the same states for another result that the "
            "model was never asked. What it gets right is the reader's own arithmetic."
        )
    if manifest.style_trial:
        sentences.append(
            "The default style is the one that solved most, but a near tie goes to worked, and "
            "structured must be clearly ahead: it holds a model back on harder problems. "
            "A model that solves few in any style gets structured, if that is covered."
        )
    if "fused" in manifest.detectors:
        sums, words, decimals, others = manifest.thresholds
        sentences.append(
            f"The threshold of `fused` is {sums:.3g} for a sum of two numbers and "
            f"{others or sums:.3g} for another step; in a word problem it is at least {words:.3g}, "
            f"and with decimals {decimals:.3g}."
        )
    return sentences


def _sealed(content: bytes) -> bytes:
    return content + _SEAL + hashlib.sha256(content).hexdigest()[:16].encode() + b" -->\n"


def _markdown(table: Table) -> str:
    if not table.rows:
        return "None."
    rows = [table.columns, ("---",) * len(table.columns), *table.texts()]
    return "\n".join(f"| {' | '.join(map(_text, row))} |" for row in rows)


def _text(text: str) -> str:
    """On one line, and with nothing that Markdown would act on."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(printable(text).split()))
