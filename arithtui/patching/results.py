"""What patching gives, as plain data. The faces import this without loading torch."""

import re
from collections.abc import Callable, Sequence
from html import escape
from itertools import groupby
from pathlib import Path, PurePath
from typing import Any

from arithtui.base.files import Record
from arithtui.base.outputs import check_outputs, write_output
from arithtui.base.readouts import Layer
from arithtui.render.exports import figure_formats, plot_html, suffix_of
from arithtui.render.series import HeatMap
from arithtui.render.tables import NO_MATH, Table

PATCHABLE = {
    "residual": "the residual stream",
    "attention": "attention's output",
    "mlp": "the MLP's output",
    "heads": "one head",
}
ABLATABLE = ("attention", "mlp", "heads")
# What can be pushed, and the target of the probe that gives the direction.
PUSHABLE = {"carry": "carry_potential", "raw-sum": "raw_sum", "digit": "true_digit"}
MOST_PUSH = 100
_SHORTEST_FOLD = 3  # tokens
_WORD = re.compile(r"[^\W\d]|\n")
_DECIDES = 0.5  # of the effect


class Sweep(Record):
    """The effect of each patch from the source's run into the base's.

    It is 0 where the base is as it was, and 1 where it favours the source's digit over its own as
    much as the source does.
    """

    model: str
    stream: str
    source: str  # the questions
    base: str
    source_result: str  # by arithmetic
    base_result: str
    given: str  # the leading digits that the two results share
    differ: str | None  # "carry" or "column", if nothing else sets them apart at the next digit
    source_prompt: str
    base_prompt: str
    source_digit: str  # a whole token, where a model writes several digits in one
    base_digit: str
    source_margin: float  # the logit of the source's digit less the base's, in the source's run
    base_margin: float  # and in the base's
    tokens: tuple[str, ...]  # the base's
    source_tokens: tuple[str, ...]
    # By layer, and then by token or by head. None is not computed yet.
    effects: tuple[tuple[float | None, ...], ...]
    estimated: tuple[tuple[bool, ...], ...]  # the small effects that come from the gradient
    options: dict[str, Any]  # that shaped the prompts

    @property
    def start(self) -> int:
        """The first token that differs. No patch before it changes anything."""
        pairs = zip(self.tokens, self.source_tokens, strict=True)
        return next((index for index, (own, other) in enumerate(pairs) if own != other), 0)

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json")

    def name(self, index: int) -> str:
        """Of a head, or of a token with the source's token before an arrow if that is another."""
        if self.stream == "heads":
            return f"head {index}"
        own, other = (_visible(tokens[index]) for tokens in (self.tokens, self.source_tokens))
        return own if own == other else f"{other}→{own}"

    def rows(self, folded: bool = False) -> list[range]:
        """The tokens or heads in each row of the heat map.

        Folding joins unchanged tokens, up to the prompt's last word.
        """
        indices = range(0 if self.stream == "heads" else self.start, len(self.effects[0]))
        if self.stream == "heads" or not folded:
            return [range(index, index + 1) for index in indices]
        last_word = max((n for n in indices[:-1] if _WORD.search(self.tokens[n])), default=-1)

        def folds(index: int) -> bool:
            return index <= last_word and self.tokens[index] == self.source_tokens[index]

        rows: list[range] = []
        for foldable, group in groupby(indices, folds):
            run = list(group)
            size = len(run) if foldable and len(run) >= _SHORTEST_FOLD else 1
            rows += [range(index, index + size) for index in run[::size]]
        return rows

    def strongest(self, layer: int, among: Sequence[int]) -> int:
        return max(among, key=lambda index: abs(self.effects[layer][index] or 0))

    def notable(self) -> tuple[int, int]:
        """A layer and an index: where the last token first decides, or else the largest effect."""
        layers, indices = range(len(self.effects)), range(len(self.effects[0]))
        if self.stream == "residual":
            deciding = (n for n in layers if (self.effects[n][-1] or 0) >= _DECIDES)
            return next(deciding, layers[-1]), indices[-1]
        # An early block at a digit that differs does little more than name that digit.
        if self.stream != "heads":
            indices = indices[-1:]
        cells = [(layer, index) for layer in layers[1:] for index in indices]
        return max(cells, key=lambda cell: self.effects[cell[0]][cell[1]] or 0)

    def finding(self) -> str:
        layer, index = self.notable()
        effect = f"(effect {self.effects[layer][index] or 0:.2f})"
        if self.stream == "heads":
            return f"The head that matters most is head {index} of block {layer} {effect}."
        if self.stream == "residual":
            return f"The last token first has half of the effect at layer {layer} {effect}."
        return (
            f"At the last token, {PATCHABLE[self.stream]} matters most in block {layer} {effect}."
        )

    def note(self) -> str:
        note = (
            f"An effect of 1 moves the logit of {self.source_digit} less that of {self.base_digit} "
            f"from the base's {self.base_margin:+.1f} to the source's {self.source_margin:+.1f}. "
            "This is one pair; `analyze causal` averages many."
        )
        estimated = sum(map(sum, self.estimated))
        return note + f" {estimated} small patches are estimated to first order." * bool(estimated)

    def pair_text(self) -> str:
        digits = f"{self.source_digit} against {self.base_digit}"
        after = f" after {self.given}" if self.given else ""
        only = f"; only the {self.differ} differs" if self.differ else ""
        if self.differ and len(self.source_result) != len(self.base_result):
            only = f"; the {self.differ} changes the length"  # so the digits' columns differ
        return f"{digits}{after}{only}"

    def heat_map(self, folded: bool = False) -> HeatMap:
        rows, layers = self.rows(folded), range(len(self.effects))
        caption = (
            f"{PurePath(self.model).name} · source {self.source} = {self.source_result} · "
            f"base {self.base} = {self.base_result} · {self.pair_text()}"
        )
        return HeatMap(
            title=f"Patching {PATCHABLE[self.stream]}",
            x_label="layer",
            y_label="head" if self.stream == "heads" else "token",
            columns=list(map(str, layers)),
            rows=[self.name(row[0]) if len(row) == 1 else f"({len(row)} more)" for row in rows],
            values=[[self.effects[n][self.strongest(n, row)] for n in layers] for row in rows],
            value_label="effect",
            caption=caption,
        )

    def table(self) -> Table:
        what = "head" if self.stream == "heads" else "token"
        rows = (
            (layer, index, self.name(index), effect, "estimated" if estimated else "exact")
            for layer, cells in enumerate(map(zip, self.effects, self.estimated))
            for index, (effect, estimated) in enumerate(cells)
        )
        columns = ("layer", what, "name", "effect", "how")
        return Table(title=self.heat_map().title, columns=columns, rows=tuple(rows))

    def formats(self) -> dict[str, Callable[[], str | bytes]]:
        """What makes the content of a file, by its suffix."""
        data = {"csv": lambda: self.table().csv(), "json": self.model_dump_json}
        return figure_formats(self.heat_map()) | data

    def save(self, path: str | Path, overwrite: bool = False) -> None:
        """The heat map (.pdf, .png, .svg), its cells (.csv), or everything (.json)."""
        make = self.formats()[suffix_of(path)]
        check_outputs([path], overwrite=overwrite)
        write_output(path, make())

    def __repr__(self) -> str:
        size = f"{len(self.effects)} layers × {len(self.effects[0])}"
        unit = "heads" if self.stream == "heads" else "tokens"
        return f"<Sweep of {self.stream}: {self.source} into {self.base}, {size} {unit}>"

    __str__ = __repr__

    def _repr_html_(self) -> str:
        return f'{plot_html(self.heat_map())}<p class="{NO_MATH}">{escape(self.finding())}</p>'


def _visible(token: str) -> str:
    return token.strip() or token.replace("\n", "↵").replace(" ", "␣")


class Attempt(Record):
    """One run of a question."""

    written: str  # the model's result, with the digits that it was given
    chances: tuple[float, ...]  # at the first digit of its own: of 0 to 9, and of no digit
    layers: tuple[Layer, ...]  # the readouts there


class ProbeReading(Record):
    """What one probe reads at one layer, without the change and with it."""

    name: str
    layer: int
    before: str
    after: str


class ChangeOutcome(Record):
    """A question, run as it is and then with one change."""

    question: str
    truth: str  # by arithmetic
    given: str  # the true leading digits, which the model did not have to write
    change: str  # in words
    rivals: tuple[int, ...] = ()  # of a patch: the base's digit, and the source's
    before: Attempt
    after: Attempt
    readings: tuple[ProbeReading, ...]  # each at its best layer that the change reaches
    note: str | None  # why the probes are missing, or not validated here

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json")

    def __repr__(self) -> str:
        before, after = self.before.written, self.after.written
        return f"<ChangeOutcome of {self.question}: {before!r} becomes {after!r}. {self.change}>"

    __str__ = __repr__
