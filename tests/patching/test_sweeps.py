import json
import pickle
import re

import pytest
import torch

from arithtui import Explorer
from arithtui.answering.setup import Setup
from arithtui.base.errors import Cancelled, InputError
from arithtui.base.options import Options
from arithtui.base.progress import silent
from arithtui.patching import pairs
from arithtui.patching.partners import arithmetic_of
from arithtui.patching.results import PATCHABLE
from tests import tiny
from tests.patching import plain
from tests.patching.plain import explorer_of, working_pair


def pair_of(explorer, source, base, **options):
    setup = Setup.of(explorer.model, None, Options(**options))
    return pairs.pair_of(setup, arithmetic_of(source), arithmetic_of(base))


def assert_plain(sweep, model, pair, tolerance, indices=None):
    def margin(logits):
        return float(logits[pair.digits[0]] - logits[pair.digits[1]])

    high, low = (margin(plain.logits(model, tokens)) for tokens in pair.sequences)
    for layer in range(sweep.stream != "residual", len(sweep.effects)):
        for index in indices or range(len(sweep.effects[0])):
            found = margin(plain.patched(model, *pair.sequences, sweep.stream, layer, index))
            wanted = pytest.approx((found - low) / (high - low), abs=tolerance)
            assert sweep.effects[layer][index] == wanted, (sweep.stream, layer, index)


def hooks_of(network):
    return sum(len(m._forward_hooks) + len(m._forward_pre_hooks) for m in network.modules())


@pytest.mark.parametrize("name", tiny.FAMILIES)
def test_each_stream_gives_the_effects_of_a_whole_pass_a_cell(name):
    explorer, questions, model = explorer_of(name), working_pair(name), plain.unpacked(name)
    pair = pair_of(explorer, *questions)
    for stream in PATCHABLE:
        sweep = explorer.patch(*questions, stream, exact=True, report=silent)
        last = len(sweep.tokens) - 1
        some = [0, sweep.start, sweep.start + 2, *range(last - 5, last + 1)]
        assert_plain(sweep, model, pair, 1e-3, None if stream == "heads" else some)
        assert not any(map(any, sweep.estimated))


@pytest.mark.parametrize("name", ["llama", "gemma2", "gpt2"])
def test_estimated_effects_stay_within_a_hundredth(name):
    explorer, questions, estimated = explorer_of(name), working_pair(name), 0
    for stream in ("residual", "attention", "mlp"):
        quick, exact = (
            explorer.patch(*questions, stream, exact=exact, report=silent)
            for exact in (False, True)
        )
        estimated += sum(map(sum, quick.estimated))
        assert (torch.tensor(quick.effects) - torch.tensor(exact.effects)).abs().max() < 0.01
    assert estimated


def test_a_prompt_that_differs_in_its_first_token(monkeypatch):
    monkeypatch.setattr(pairs, "SMALLEST_GAP", -99)
    explorer, options = explorer_of("llama"), {"raw": True, "template": "{question} = "}
    sweep = explorer.patch("1 + 2", "7 + 2", exact=True, report=silent, **options)
    assert sweep.start == 0
    pair = pair_of(explorer, "1 + 2", "7 + 2", **options)
    assert_plain(sweep, plain.unpacked("llama"), pair, 1e-3)


def test_the_dictionary_has_the_shared_digits_and_every_token(monkeypatch):
    monkeypatch.setattr(pairs, "SMALLEST_GAP", -99)
    sweep = explorer_of("llama").patch("348 + 275", "348 + 271", report=silent)
    found = json.loads(json.dumps(sweep.to_dict()))
    assert found["source_prompt"].endswith("348 + 275 = 6")
    assert found["base_prompt"].endswith("348 + 271 = 6")
    assert "".join(found["tokens"]) == found["base_prompt"]
    assert (found["source_digit"], found["base_digit"], found["differ"]) == ("2", "1", "carry")
    assert [len(row) for row in found["effects"]] == [len(found["tokens"])] * 4
    assert found["effects"][-1][-1] == pytest.approx(1, abs=1e-3)
    assert len(repr(sweep)) < 100 and "<img" in sweep._repr_html_()
    assert pickle.loads(pickle.dumps(sweep)) == sweep


def test_a_pair_says_when_its_carry_is_a_digit_of_its_own(monkeypatch):
    monkeypatch.setattr(pairs, "SMALLEST_GAP", -99)
    sweep = explorer_of("llama").patch("58 + 76", "58 + 16", report=silent)
    assert sweep.pair_text() == "1 against 7; the carry changes the length"


def test_a_sweep_fills_in_from_the_last_token():
    seen = []
    sweep = explorer_of("llama").patch(
        *working_pair("llama"), report=silent, on_partial=seen.append
    )
    blanks = [each.effects[1].count(None) for each in seen]
    assert blanks == list(range(len(sweep.tokens) - sweep.start, -1, -1))
    assert seen[1].effects[1][-1] is not None and seen[-1] == sweep


@pytest.mark.parametrize(
    ("source", "base", "cause"),
    [
        ("1 + 2", "11 + 2", "different lengths"),
        ("1 + 2", "2 + 1", "same result, 3"),
        ("5 - 2", "2 - 5", "a sign, a point or their length"),
        ("1 * 1", "2 * 5", "a sign, a point or their length"),
        ("8 / 2", None, "No question like 8 / 2"),
    ],
)
def test_a_bad_pair_gets_its_cause_and_a_pair_that_works(source, base, cause):
    explorer = explorer_of("llama")
    with pytest.raises(InputError, match=cause) as refusal:
        explorer.patch(source, base, report=silent)
    offered = re.search(r'works: "(.+)" and "(.+)"', str(refusal.value)).groups()
    assert explorer.patch(*offered, report=silent).effects[-1][-1] == pytest.approx(1, abs=1e-3)


def test_a_pair_that_the_model_hardly_tells_apart_is_refused(monkeypatch):
    questions = working_pair("llama")
    monkeypatch.setattr(pairs, "SMALLEST_GAP", 99)
    monkeypatch.setattr(pairs, "_CLEAR_GAP", 99)
    with pytest.raises(InputError, match=r"hardly tells.*None of the simple pairs"):
        explorer_of("llama").patch(*questions, report=silent)


@pytest.mark.parametrize(
    ("arguments", "choices", "cause"),
    [
        (("Tom has 3 apples and buys 4.",), {}, "bare arithmetic"),
        (("1 / 0",), {}, "no result"),
        (("1 + 2", "7 + 2", "neurons"), {}, "no stream"),
        (("1 + 2",), {"position": 1}, "no digit at position 1"),
        (("1 + 2", "7 + 2"), {"differ": "carry"}, "give them or a base"),
        (("1 + 2", "7 + 2"), {"raw": True, "template": "{question} is"}, "follows at once"),
        (("+".join(["1" * 40] * 4), "+".join(["2" * 40] * 4)), {}, "the limit is 200"),
    ],
)
def test_bad_input_is_named(arguments, choices, cause):
    with pytest.raises(InputError, match=cause):
        explorer_of("llama").patch(*arguments, report=silent, **choices)


def test_nothing_outlives_a_cancel_or_an_error(monkeypatch):
    explorer, questions = explorer_of("llama"), working_pair("llama")
    answer, hooks = explorer.ask(questions[1]), hooks_of(explorer.model.network)

    def cancel(progress):
        if progress.done > 2:
            raise Cancelled

    with pytest.raises(Cancelled):
        explorer.patch(*questions, "attention", report=cancel)
    explorer.ablate(questions[1], "mlp", 1)
    with monkeypatch.context() as broken, pytest.raises(ZeroDivisionError):
        broken.setattr("arithtui.patching.outcomes.head_part", lambda *_: 1 / 0)
        explorer.ablate(questions[1], "attention", 2)
    assert hooks_of(explorer.model.network) == hooks and torch.is_grad_enabled()
    assert explorer.ask(questions[1]) == answer


def test_a_model_that_is_passed_in_stays_as_it_was():
    questions, model = working_pair("gpt2"), plain.unpacked("gpt2")
    network = model.network.train()  # and so with dropout
    weights = {name: value.clone() for name, value in network.state_dict().items()}
    explorer = Explorer(model=network, tokenizer=model.tokenizer, probes=False)
    sweep = explorer.patch(*questions, report=silent)
    explorer.patch_cell(sweep, 2)
    explorer.ablate(questions[0], "heads", 1, 0)
    wanted = explorer_of("gpt2").patch(*questions, report=silent)
    torch.testing.assert_close(sweep.effects, wanted.effects, atol=1e-3, rtol=0)
    assert hooks_of(network) == 0 and all(module.training for module in network.modules())
    assert all(each.requires_grad and each.grad is None for each in network.parameters())
    torch.testing.assert_close(network.state_dict(), weights, atol=0, rtol=0)


def test_the_default_model_follows_the_carry_at_its_last_token_from_layer_21(explorer):
    sweep = explorer.patch("46 + 38", differ="carry", report=silent)
    last_token = [row[-1] for row in sweep.effects]
    assert max(map(abs, last_token[:15])) < 0.2 and min(last_token[21:]) > 0.7
    outcome = explorer.patch_cell(sweep, 21)
    before, after = outcome.before.chances, outcome.after.chances
    assert outcome.before.written == "76" and before[7] > before[8] and after[8] > after[7]
