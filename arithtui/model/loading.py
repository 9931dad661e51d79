"""Loading a transformers causal model onto the best device, or taking one that is loaded."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import SafetensorError

from arithtui.base.errors import ArithtuiError, InputError
from arithtui.base.options import DTYPES, check_choice
from arithtui.base.progress import Progress, Report, silent
from arithtui.model import adapters, devices, fingerprint, llama, support
from arithtui.model.download import model_folder
from arithtui.model.downloaded import count_parameters
from arithtui.model.language_model import LanguageModel
from arithtui.model.memory import is_out_of_memory, keep_freed_memory
from arithtui.model.packing import pack_weights
from arithtui.model.verifying import verify


def load_model(
    name: str,
    device: str | None = None,
    dtype: str | None = None,
    trust_remote_code: bool = False,
    report: Report = silent,
    revision: str | None = None,
) -> LanguageModel:
    """`name` is a folder or a hub name. With a revision, the model is named `name@revision`."""
    name = f"{name}@{revision}" if revision else name
    check_choice("dtype", dtype, DTYPES)
    place = devices.choose_device(device)
    precision = getattr(torch, dtype) if dtype else devices.default_dtype(place)
    folder = model_folder(name, report, trust_remote_code)
    base = adapters.base_of(name, folder)
    weights = model_folder(base, report, trust_remote_code) if base else folder
    support.check_folder(base or name, weights)
    if not any(weights.glob("*.safetensors")):
        raise InputError(
            f"{base or name} has no .safetensors weights. Choose a model that has them."
        )

    report(Progress(f"Loading {name}"))
    transformers.utils.logging.disable_progress_bar()
    with _explaining_failure(base or name, place):
        tokenizer = _tokenizer(name, [folder, weights], trust_remote_code)
        loaded: Any = transformers.AutoModelForCausalLM.from_pretrained(
            weights,
            dtype=precision,
            trust_remote_code=trust_remote_code,
            output_loading_info=True,
            **devices.placement(place, count_parameters(weights), precision),
        )
    network, found = loaded
    if missing := sorted(found["missing_keys"]):
        raise InputError(f"{name} lacks weights, such as {missing[0]}. Fetch the model again.")
    if warning := devices.offloaded(network):
        logging.getLogger(__name__).warning(warning)
    if base:
        adapters.attach(name, folder, network)
    mark = fingerprint.of_network(network) if base else fingerprint.of_files(folder)
    model = LanguageModel(name, mark, network.eval().requires_grad_(False), tokenizer)
    if not base:  # peft reads the weights of the layers that it wraps
        _speed_up(model)
    keep_freed_memory()  # only now, so that the weights which packing replaced went back
    verify(model)
    return model


def _speed_up(model: LanguageModel) -> None:
    model.output.prepare_screen()
    is_llama = llama.suits(model.body)
    joints = llama.joint_projections(model.body) if is_llama else {}
    pack_weights(model.network)
    model.network.eval()  # the new layers too
    if is_llama:
        model.llama_pass = llama.LlamaPass(model.body, joints)


def wrap_model(network: Any, tokenizer: Any) -> LanguageModel:
    """A network that its owner has loaded, and that stays as they left it."""
    if hasattr(network, "get_base_model"):  # a PeftModel, whose adapters are inside its base
        if network.active_peft_config.is_prompt_learning:
            raise InputError("This adapter adds virtual tokens, which are not read. Use LoRA.")
        network = network.get_base_model()
    if not isinstance(network, transformers.GenerationMixin):
        raise InputError(
            f"A {type(network).__name__} is not a causal language model. "
            "Give a hub name, a folder, or what AutoModelForCausalLM loads."
        )
    if not isinstance(tokenizer, transformers.PreTrainedTokenizerBase):
        raise InputError(
            "A loaded model needs its tokenizer: Explorer(model=network, tokenizer=tokenizer)."
        )
    return _borrow(network, tokenizer)


def _borrow(network: Any, tokenizer: Any) -> LanguageModel:
    name = network.name_or_path or type(network).__name__
    support.check_config(name, network.config.to_dict())
    model = LanguageModel(name, fingerprint.of_network(network), network, tokenizer)
    verify(model)
    return model


def _tokenizer(name: str, folders: list[Path], trust_remote_code: bool) -> Any:
    """From the first of `folders` that has one. transformers would make up an empty one."""
    patterns = ("tokenizer.json", "vocab*", "*.model", "*.tiktoken")
    for folder in folders:
        if any(path for pattern in patterns for path in folder.glob(pattern)):
            return transformers.AutoTokenizer.from_pretrained(
                folder, trust_remote_code=trust_remote_code
            )
    raise InputError(f"{name} has no tokenizer. Save one there with `tokenizer.save_pretrained`.")


@contextmanager
def _explaining_failure(name: str, place: torch.device) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (OSError, ValueError, RuntimeError, MemoryError, ImportError, SafetensorError) as error:
        if is_out_of_memory(error):
            raise ArithtuiError(
                f"{name} does not fit on {place}. Free some memory, or use --dtype bfloat16, "
                "another device or a smaller model."
            ) from error
        if "trust_remote_code" in str(error):
            raise InputError(
                f"{name} needs to run its own code. If you trust it, pass --trust-remote-code."
            ) from error
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"Cannot load {name} as a causal language model: {cause}") from error
