"""The decoder's tree and lanes, against a plain forward pass, and what they cost."""

import random
from functools import cache

import pytest
import torch
import transformers
from transformers import AutoModelForCausalLM

from arithtui.model.bags import PAGE, Bags
from arithtui.model.decoder import Decoder, Query
from arithtui.model.kernels import attention
from arithtui.model.loading import load_model
from arithtui.model.replay import Replay
from arithtui.training.recipe import STREAMS
from tests import tiny


@cache
def _reference(family):
    return AutoModelForCausalLM.from_pretrained(tiny.folder(family), dtype=torch.float32)


@torch.no_grad()
def _assert_as_fresh(family, queries, replies):
    for (tokens, last), predictions in zip(queries, replies, strict=True):
        states = _reference(family)(
            torch.tensor([tokens]), output_hidden_states=True, tie_last_hidden_states=False
        ).hidden_states
        found = torch.stack([prediction.residual for prediction in predictions])
        torch.testing.assert_close(found, torch.stack(states, 2)[0, -last:], atol=5e-4, rtol=1e-3)


def _wander(seed, reads, most):
    """Reads whose sequences grow, rewind, fork, repeat each other, begin afresh and end."""
    draw, sequences = random.Random(seed), [[1]]
    for _ in range(reads):
        chosen = draw.choices(sequences, k=draw.randint(1, most))
        sequences = []
        for tokens in chosen:
            kept = draw.choice([len(tokens)] * 4 + [draw.randint(1, len(tokens)), 0])
            more = draw.choice([0, 1, 1, 3, 3, 90]) or int(not kept)
            sequences.append(tokens[:kept] + draw.choices(range(3), k=more))
        yield [Query(tokens, draw.randint(1, min(4, len(tokens)))) for tokens in sequences]


@pytest.mark.parametrize("by_lane", [True, False])
@pytest.mark.parametrize("family", ["llama", "gemma2", "phi3"])
def test_any_run_of_reads_equals_plain_passes(family, by_lane):
    model = load_model(str(tiny.folder(family)), "cpu")
    assert model.attends_by_lane
    model.attends_by_lane = by_lane
    decoder = Decoder(model)
    decoder._piece = 100
    for queries in _wander(0, reads=20, most=9):
        _assert_as_fresh(family, queries, decoder.read(queries))


@pytest.mark.parametrize("family", ["llama", "gemma3", "phi3"])
def test_trunks_come_and_go_and_change_nothing(family, monkeypatch):
    monkeypatch.setattr("arithtui.model.trunk._SHORTEST", 4)
    monkeypatch.setattr("arithtui.model.trunk._LEAST_BESIDES", 4)
    decoder, trunks = Decoder(tiny.model(family)), []
    decoder._piece = 60
    for queries in _wander(2, reads=30, most=9):
        _assert_as_fresh(family, queries, decoder.read(queries))
        trunks.append(len(decoder._trunk.nodes) if decoder._trunk else 0)
    assert len(set(trunks)) > 3 and 0 in trunks


def test_a_long_prompt_is_held_once():
    decoder = Decoder(tiny.model())
    prompts = [[1] * 400 + [2 + number] * 70 for number in range(12)] + [[1] * 10 + [0] * 5]
    for step in range(3):
        queries = [Query(prompt + [1] * step) for prompt in prompts]
        replies = decoder.read(queries)
    _assert_as_fresh("llama", queries, replies)
    assert sum(map(len, decoder._cache._nodes)) == 400 + 12 * 72 + 7


def test_a_band_passes_over_a_long_lane_that_is_idle(monkeypatch):
    monkeypatch.setattr("arithtui.model.layout._COSTS", {"cpu": (1, 10**9)})
    decoder, sequences = Decoder(tiny.model()), [[1] * 100, [2] * 100, [3] * 300]
    decoder.read([Query(tokens) for tokens in sequences])
    assert [branch.lane for branch in decoder._tree.branches] == [0, 2, 1]
    decoder._piece = 2
    queries = [Query([*tokens, 4]) for tokens in sequences]
    _assert_as_fresh("llama", queries, decoder.read(queries))


def test_replayed_passes_follow_the_cache_as_it_moves(monkeypatch):
    replayed = []

    def record(compute):
        return lambda: replayed.append(1) or compute()

    monkeypatch.setattr(Replay, "where_possible", lambda *parts: Replay(*parts, record=record))
    decoder = Decoder(tiny.model("gemma2"), replays=True)
    for queries in _wander(1, reads=60, most=3):
        _assert_as_fresh("gemma2", queries, decoder.read(queries))
    assert len(replayed) > 10


def _cost(monkeypatch, reads):
    """Tokens computed, pairs of a token and a slot attended to, and the slots held."""
    model, tokens, pairs = tiny.model(), [], []

    def counted(query, key, value, mask, *more):
        pairs.append(query.shape[:3].numel() * mask.shape[3])
        return attention(query, key, value, mask, *more)

    decoder = Decoder(model, generates=False)  # or it would reserve pages that it never touches
    hook = model.blocks[0].register_forward_pre_hook(lambda _, x: tokens.append(x[0].shape[1]))
    with hook, monkeypatch.context() as patch:
        patch.setattr("arithtui.model.attention.attention", counted)
        for queries in reads:
            decoder.read(queries)
    return sum(tokens), sum(pairs), decoder._cache.layers[0].stores[0][:, 0, ..., 0].numel()


def test_work_and_memory_are_linear_in_the_number_of_sequences(monkeypatch):
    def answering(count):
        prompts = [[1] * 40 + [2 + number] * 200 for number in range(count)]
        return [[Query(prompt + [1] * step) for prompt in prompts] for step in range(5)]

    _, few_pairs, few_slots = _cost(monkeypatch, answering(4))
    tokens, pairs, slots = _cost(monkeypatch, answering(32))
    assert tokens == 40 + 32 * (200 + 4)
    assert pairs <= 8.5 * few_pairs and slots <= 9 * few_slots


def test_a_prediction_does_not_keep_its_whole_pass_alive():
    (first,), _ = Decoder(tiny.model()).read([Query([1, 2]), Query([3, 4])])
    assert first.residual.untyped_storage().nbytes() == first.residual.nbytes


def test_short_branches_share_a_long_context(monkeypatch):
    context = [1] * 500
    branches = [Query([*context, 2 + number, 1, 1], 3) for number in range(60)]
    tokens, _, slots = _cost(monkeypatch, [[Query(context)], branches])
    assert tokens == 500 + 60 * 3
    assert slots < 2 * 500


@pytest.mark.parametrize("architecture", ["Llama", "Mistral", "Qwen2", "Qwen3"])
@pytest.mark.parametrize("narrow", [0, 32])
@torch.no_grad()
def test_llamas_kin_give_what_their_modules_give(architecture, narrow, tmp_path, monkeypatch):
    monkeypatch.setattr("arithtui.model.llama.NARROW", narrow)
    torch.manual_seed(0)
    tokenizer = tiny.model().tokenizer
    sizes = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 3, "head_dim": 8}
    heads = {"num_attention_heads": 4, "num_key_value_heads": 2}
    window = {"sliding_window": tiny.WINDOW} if architecture == "Mistral" else {}
    config = getattr(transformers, f"{architecture}Config")
    network = AutoModelForCausalLM.from_config(
        config(vocab_size=len(tokenizer), **sizes, **heads, **window)
    )
    for parameter in network.parameters():  # or norms would be ones, and biases zeros
        parameter.add_(0.1 * torch.randn_like(parameter))
    network.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    model, calls = load_model(str(tmp_path), "cpu"), []
    assert model.llama_pass and model.attends_by_lane
    queries = [Query([1, 2, 3] * 30, 3), Query([4, 5] * 9, 2)]

    def states():
        replies = Decoder(model, STREAMS).read(queries)
        return [prediction.states for reply in replies for prediction in reply]

    short = states()
    with model.blocks[1].mlp.up_proj.register_forward_hook(lambda *_: calls.append(1)):
        torch.testing.assert_close(short, states(), atol=1e-4, rtol=1e-4)
    assert calls


@pytest.mark.parametrize(("dtype", "error"), [(torch.float32, 1e-5), (torch.bfloat16, 0.03)])
def test_weighted_sums_give_the_attention_of_the_fused_kernel(dtype, error):
    torch.manual_seed(0)
    query = torch.randn(2, 3, 5, 16, dtype=dtype)
    key = torch.randn(3, 4, 3, 16, PAGE, dtype=dtype).mT.movedim(0, 2)[2:]
    value = torch.randn(3, 4, 3, PAGE, 16, dtype=dtype).movedim(0, 2)[2:]
    hidden = torch.rand(2, 1, 5, PAGE + 6) < 0.3
    hidden[0, :, :, 40:] = True  # a shorter lane
    mask = hidden.to(dtype) * torch.finfo(dtype).min
    assert Bags.suit(query, key) and not Bags.suit(query, key.contiguous())
    bags = Bags(query, key, value, ~hidden.all(2)[:, 0])
    summed = attention(query, key, value, mask, 0.25, None, bags, True)
    fused = attention(query, key, value, mask, 0.25, None, None, True)
    torch.testing.assert_close(summed, list(fused), atol=error, rtol=0)
