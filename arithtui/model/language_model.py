"""A transformers model, with the parts that we read found once."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from arithtui.base.errors import InputError
from arithtui.base.symbols import NO_DIGIT
from arithtui.model.attention import BY_LANE
from arithtui.model.head import Head
from arithtui.model.identity import Identity
from arithtui.model.layout import Layout
from arithtui.model.llama import LlamaPass

# Not cuDNN's attention, which plans anew for each shape, while our shapes seldom repeat.
_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class LanguageModel:
    def __init__(self, name: str, fingerprint: str, network: Any, tokenizer: Any) -> None:
        self.network = network
        self.tokenizer = tokenizer
        self.body = network.get_decoder()
        self.config = self.body.config
        self.device: torch.device = network.device
        self.dtype: torch.dtype = network.dtype
        self._name = name
        self.blocks = self._part(self.body, "layers", "h")
        norm = self._part(self.body, "norm", "ln_f", "final_layer_norm", "final_layernorm")
        self.heads: int = self.config.num_attention_heads
        self.key_heads: int = getattr(self.config, "num_key_value_heads", None) or self.heads
        self.identity = Identity(
            name=name,
            fingerprint=fingerprint,
            layers=len(self.blocks) + 1,
            width=self.config.hidden_size,
        )
        window = getattr(self.config, "sliding_window", None)
        kinds = getattr(self.config, "layer_types", None) or ["sliding_attention"] * len(
            self.blocks
        )
        self.windows = [window if kind == "sliding_attention" else None for kind in kinds]
        # Our attention does what `sdpa` does, and caps scores as Gemma 2 does.
        capped = getattr(self.config, "attn_logit_softcapping", None)
        self.attends_by_lane = bool(
            network._supports_attention_backend and (network._supports_sdpa or capped)
        )
        # Only the CPU's kernels say what weight a part of the slots got.
        plain = not capped and not hasattr(self.config, "v_head_dim")
        self._weighs_parts = plain and self.device.type == "cpu"
        # `Bags` rounds scores to the dtype, which is too coarse for those that biases give.
        has_biases = any(name.endswith("bias") for name, _ in self.blocks[0].named_parameters())
        fine = self.dtype == torch.float32 or (self.dtype == torch.bfloat16 and not has_biases)
        self.suits_bags = fine and not capped and self.device.type == "cpu"
        self.context_length: int = getattr(self.config, "max_position_embeddings", 2**20)

        stops = network.generation_config.eos_token_id or tokenizer.eos_token_id
        self.stop_tokens = frozenset(stops if isinstance(stops, list) else [stops])
        numbers = _number_tokens(tokenizer.get_vocab())
        self.digit_tokens: list[int] = tokenizer.convert_tokens_to_ids(list("0123456789"))
        self.one_token_a_digit = len(numbers) == 10
        self._texts: dict[int, str] = {}
        self._joins_spaces = len(self.encode_more(" 1")) == 1
        self._numbers = torch.tensor(list(numbers), device=self.device)
        self._leading = torch.tensor(list(numbers.values()), device=self.device)

        self.output = Head(network, norm, self.config, self.digit_tokens)
        self.llama_pass: LlamaPass | None = None

    @cached_property
    def _modules(self) -> list[nn.Module]:
        """Listed at the first pass, so that those which packing replaces are freed."""
        return list(self.network.modules())

    @property
    def shares_trunk(self) -> bool:
        return self.attends_by_lane and self._weighs_parts

    def _part(self, owner: nn.Module, *names: str) -> Any:
        for name in names:
            if hasattr(owner, name):
                return getattr(owner, name)
        raise InputError(f"{self._name} is not laid out as a transformer: it has no {names[0]}.")

    def unembed(self, residual: Tensor) -> Tensor:
        """[..., width] to [..., vocabulary], through the model's own final norm and head."""
        return self.output.logits(residual)

    def number_logits(self, residual: Tensor, tokens: Sequence[int]) -> Tensor:
        """`unembed` for only these tokens, which are numbers. Gradients reach `residual`."""
        return self.output.of_tokens(residual, tokens)

    def symbols(self, logits: Tensor) -> Tensor:
        """[..., vocabulary] to [..., 11]: the chance of each leading digit, and of no digit.

        On a CPU it overwrites `logits`, as fresh memory would take longer than the work.
        """
        chances = torch.softmax(logits, -1, out=logits) if logits.is_cpu else logits.softmax(-1)
        numbers = chances[..., self._numbers]
        symbols = chances.new_zeros(*logits.shape[:-1], NO_DIGIT + 1)
        symbols.index_add_(-1, self._leading, numbers)
        symbols[..., NO_DIGIT] = chances.index_fill_(-1, self._numbers, 0).sum(-1)
        return symbols

    def head(self, residual: Tensor) -> Tensor:
        """[..., width] to [..., 11]: what the model would write from a last-layer state."""
        return self.symbols(self.unembed(residual))

    def symbol_of(self, tokens: Tensor) -> Tensor:
        """The leading digit of each token, or NO_DIGIT."""
        found, index = (tokens[..., None] == self._numbers).max(-1)
        return torch.where(found, self._leading[index], NO_DIGIT)

    def decode(self, tokens: Sequence[int], special: bool = False) -> str:
        return self.tokenizer.decode(
            tokens, skip_special_tokens=not special, clean_up_tokenization_spaces=False
        )

    def token_text(self, token: int) -> str:
        if token not in self._texts:
            self._texts[token] = self.decode([token], special=True)
        return self._texts[token]

    def encode_more(self, text: str) -> list[int]:
        """Tokens for `text` in the middle of a line, without the space that some put in front."""
        lead = "\n" if text[:1].isdigit() else "0"  # which must not merge with the text
        before, whole = self.tokenizer([lead, lead + text], add_special_tokens=False)["input_ids"]
        return whole[len(before) :]

    def before_number(self, text: str) -> str:
        """`text`, less its last space where that would belong to the token of the next number."""
        return text.rstrip(" ") if self._joins_spaces else text

    @contextmanager
    def evaluating(self) -> Iterator[None]:
        """Dropout is off inside. Afterwards, each module is in the mode that its owner chose."""
        training = [module for module in self._modules if module.training]
        try:
            for module in training:
                module.training = False
            yield
        finally:
            for module in training:
                module.training = True

    @torch.no_grad()
    def activations(self, tokens: Sequence[int]) -> Tensor:
        """[tokens, layers, width] in float32, from a plain pass. `run` says what a layer is."""
        if not 0 < len(tokens) <= self.context_length:
            raise InputError(
                f"The text has {len(tokens):,} tokens, and {self._name} reads from 1 to "
                f"{self.context_length:,}."
            )
        inputs = {"input_ids": torch.tensor([tokens], device=self.device)}
        rows = torch.arange(len(tokens), device=self.device)
        return self.run(inputs, None, ["residual"], rows)["residual"]

    def run(
        self,
        inputs: dict[str, Any],
        cache: Any,
        streams: Sequence[str],
        rows: Tensor,
        layout: Layout | None = None,
    ) -> dict[str, Tensor]:
        """One pass. For each stream, the [rows, layers, width] states at `rows` of the input.

        `residual` is the embedding and then each block's output, the last *before* the final norm.
        `attention` and `mlp` are what a block's halves add to it; at layer 0 they are zero.
        """
        if layout and self.attends_by_lane and self.llama_pass and not self.llama_pass.is_hooked:
            return self.llama_pass.run(inputs, cache, streams, rows, layout)
        kept: dict[str, list[Tensor]] = {stream: [] for stream in streams}

        def begin(_: nn.Module, inputs: tuple[Tensor, ...]) -> None:
            embedded = inputs[0].to(self.device).index_select(1, rows)
            for stream, states in kept.items():
                states.append(embedded if stream == "residual" else torch.zeros_like(embedded))

        def keep(states: list[Tensor], _: nn.Module, __: Any, output: Any) -> None:
            output = output[0] if isinstance(output, tuple) else output
            states.append(output.to(self.device).index_select(1, rows))

        with self.evaluating(), ExitStack() as scope:
            scope.enter_context(self.blocks[0].register_forward_pre_hook(begin))
            for stream, states in kept.items():
                for block in self.blocks:
                    source = self.source(block, stream)
                    scope.enter_context(source.register_forward_hook(partial(keep, states)))
            if self.device.type == "cuda":
                scope.enter_context(sdpa_kernel(_KERNELS))
            masking = scope.enter_context(self._attending(layout)) if layout else {}
            self.body(**inputs, **masking, cache=cache, use_cache=cache is not None)
        return {stream: torch.stack(layers, 2)[0].float() for stream, layers in kept.items()}

    @contextmanager
    def _attending(self, layout: Layout) -> Iterator[dict[str, Any]]:
        """What a pass must be given for its tokens to see what `layout` says."""
        if not self.attends_by_lane:  # its own attention, over a single lane
            masks = {window: layout.bands[0].mask(window, 1, self.dtype) for window in self.windows}
            first, *others = masks.values()
            kinds = zip(self.config.layer_types, self.windows, strict=True) if others else ()
            yield {"attention_mask": {kind: masks[window] for kind, window in kinds} or first}
            return
        own = self.config._attn_implementation
        try:
            self.config._attn_implementation = BY_LANE
            yield {"layout": layout}
        finally:
            self.config._attn_implementation = own

    def source(self, block: nn.Module, stream: str) -> nn.Module:
        """The module whose output is a block's share of a stream."""
        if stream == "residual":
            return block
        if hasattr(block, "post_feedforward_layernorm"):  # Gemma norms each half before adding it
            half = "attention" if stream == "attention" else "feedforward"
            return self._part(block, f"post_{half}_layernorm")
        return self.attention(block) if stream == "attention" else self._part(block, "mlp")

    def attention(self, block: nn.Module) -> nn.Module:
        return self._part(block, "self_attn", "attn", "attention", "self_attention")

    def output_projection(self, block: nn.Module) -> nn.Module:
        """Its input is the heads' outputs side by side: [..., heads * head width]."""
        return self._part(self.attention(block), "o_proj", "c_proj", "out_proj", "dense")


def _number_tokens(vocabulary: dict[str, int]) -> dict[int, int]:
    """The leading digit of every token that is digits, with or without a space in front."""
    pattern = re.compile("[Ġ▁]?([0-9])[0-9]*")
    matches = ((index, pattern.fullmatch(token)) for token, index in vocabulary.items())
    return dict(sorted((index, int(match[1])) for index, match in matches if match))
