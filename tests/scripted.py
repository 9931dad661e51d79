"""An explorer whose model says what a test dictates, and whose probes believe what it dictates."""

import re

import torch

from arithtui import Explorer
from arithtui.arithmetic.operations.operation import operation_of
from arithtui.base.symbols import END, MINUS, to_symbols
from arithtui.model.decoder import Decoder, Prediction
from arithtui.probes.readout import Readout
from arithtui.probes.step_kind import StepKind
from tests import tiny

_REAL_READ = Decoder.read
_RESULT_SO_FAR = re.compile(
    r"([\d.,]+ ?[-+*/] ?[\d.,]+) ?(?:=|equals|is equal to) ?\$?(-?[\d.,]*)$"
)


def scripted(monkeypatch, *replies, beliefs=None, family="llama", everyday=False):
    """The model continues the first of `replies` that it is on, and otherwise stops.

    The probes cover sums of two 3-digit operands, and with `everyday` any step of two operands.
    They read the true result, or the one in `beliefs`.
    """
    monkeypatch.setattr(Decoder, "read", _REAL_READ)  # loading checks it, also after another script
    explorer = Explorer(tiny.folder(family), tiny.probes(family), "cpu")
    model, manifest = explorer.model, explorer.probes.manifest
    coverage = tuple(
        StepKind.of(prompt, operator, (3, 3))
        for prompt in ("paper-b", "structured", "free")
        for operator in ("add", "sub")
    )
    coverage += everyday * tuple(
        StepKind.of(prompt, operator, (6, 6), decimals).model_copy(update={"broad": True})
        for prompt in ("paper-b", "structured", "free")
        for operator in ("add", "sub", "mul", "div")
        for decimals in (False, True)
    )
    explorer.probes.manifest = manifest.model_copy(
        update={"coverage": coverage, "style": "structured"}
    )

    def predict(tokens):
        text = re.split(r"assistant\n+|model\n|A: ", model.decode(tokens))[-1]
        rest = next((reply[len(text) :] for reply in replies if reply.startswith(text)), "")
        token = model.encode_more(rest)[0] if rest else min(model.stop_tokens)
        symbol = int(model.symbol_of(torch.tensor(token)))
        states = torch.ones(model.identity.layers, model.identity.width)
        if match := _RESULT_SO_FAR.search(text):
            expression = re.sub("[ ,]", "", match[1])
            number = (beliefs or {}).get(expression, operation_of(expression).result)
            due = to_symbols(str(number))
            states[0, 0] = due[min(len(match[2].replace(",", "")), len(due) - 1)]
        return Prediction(token, symbol, 0.9, torch.tensor(sure(symbol, 0.9)), {"residual": states})

    def read(_, requests):
        return [
            [predict(tokens[: len(tokens) - back]) for back in reversed(range(last))]
            for tokens, last in requests
        ]

    def estimate(_, residual, symbols, proposed, memory):
        believed = int(residual[0, 0])
        chances = sure(believed, symbols=MINUS + 1)
        found = {
            "error_probability": 1 - chances[proposed],
            "flagged": believed != proposed,
            "raw_sum": sure(believed if believed < END else 0)[:END],
            "carry_potential": 0.5,
            "true_digit": chances,
            "fused": chances,
        }
        return {name: torch.tensor(value) for name, value in found.items()}, None

    monkeypatch.setattr(Decoder, "read", read)
    monkeypatch.setattr(Readout, "estimate", estimate)
    return explorer


def sure(symbol, chance=0.99, symbols=END + 1):
    return [chance if other == symbol else (1 - chance) / (symbols - 1) for other in range(symbols)]
