"""Comparing the decoder with a model's own forward pass, so that a misread model is refused."""

import torch

from arithtui.base.errors import ArithtuiError, InputError
from arithtui.model.decoder import Decoder, Query
from arithtui.model.language_model import LanguageModel
from arithtui.model.memory import is_out_of_memory

_TEXT = "We add 48 and 75, and get 123."
_BRANCH = 4  # tokens


def tolerance(model: LanguageModel) -> float:
    """The most of `difference` that rounding explains."""
    return 0.01 if model.dtype == torch.float32 else 0.15


@torch.no_grad()
def difference(model: LanguageModel) -> float:
    """How far the logits of a branching read are from the model's own, relative to their spread."""
    tokens = model.tokenizer(_TEXT)["input_ids"]
    stem, ending = tokens[:-_BRANCH], tokens[-_BRANCH:]
    branches = [stem + ending, stem + ending[::-1]]
    decoder = Decoder(model)
    decoder.read([Query(stem + stem)])  # so that there is something to rewind
    replies = decoder.read([Query(branch, _BRANCH) for branch in branches])
    ours = model.unembed(torch.stack([each.residual[-1] for reply in replies for each in reply]))
    with model.evaluating():
        output = model.network(torch.tensor(branches, device=model.device), use_cache=False)
    own = output.logits[:, -_BRANCH:].flatten(0, 1).to(ours)
    return float((ours - own).norm() / (own - own.mean(1, keepdim=True)).norm().clamp(min=1e-6))


def verify(model: LanguageModel) -> None:
    """A model that disagrees runs more of its own code. If it still does, it is refused."""
    fault = _fault(model)
    if fault and model.llama_pass:
        model.llama_pass = None
        fault = _fault(model)
    if fault and model.attends_by_lane:
        model.attends_by_lane = False
        fault = _fault(model)
    if fault:
        raise InputError(
            f"{model.identity.name} would be read wrongly: {fault}. Use another model."
        )


def _fault(model: LanguageModel) -> str | None:
    try:
        found = difference(model)
    except Exception as error:  # whatever a model's own code raises
        if isinstance(error, ArithtuiError) or is_out_of_memory(error):
            raise
        cause = str(error).strip().partition("\n")[0]
        return f"it fails with a cache that branches ({type(error).__name__}: {cause})"
    if found <= tolerance(model):
        return None
    return f"the logits of a branching read are {found:.0%} off those of its own forward pass"
