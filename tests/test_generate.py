"""Our decoding inside transformers' `generate`."""

import pytest
import torch
import transformers
from transformers import AutoModelForCausalLM, StoppingCriteria, StopStringCriteria, TextStreamer

from arithtui import Explorer, InputError
from tests import tiny
from tests.scripted import scripted

GREEDY = {"do_sample": False, "repetition_penalty": 1.0, "max_new_tokens": 40}
WORDS = "Ann has 348 pens, buys 275 and then 100 more. How many has she?"


def _inputs(explorer, *questions):
    tokenizer = explorer.model.tokenizer
    tokenizer.pad_token, tokenizer.padding_side = tokenizer.eos_token, "left"
    prompts = [next(explorer.stream(question)).answer.prompt for question in questions]
    return tokenizer(prompts, add_special_tokens=False, padding=True, return_tensors="pt")


def _texts(explorer, inputs, correct="fused", **options):
    decoding = explorer.decoding(correct)
    out = explorer.model.network.generate(**inputs, **GREEDY | options, custom_generate=decoding)
    assert torch.equal(out[:, : inputs.input_ids.shape[1]], inputs.input_ids)
    return [explorer.model.decode(row) for row in out[:, inputs.input_ids.shape[1] :].tolist()]


@pytest.fixture
def explorer(monkeypatch):
    explorer = scripted(
        monkeypatch,
        "348 + 275 = 523",
        "<<348+275=523>>\n<<523+100=623>>\nAnswer: 623",
        "<<348+275=623>>\n<<623+100=713>>\nAnswer: 713",
        "<<348+275=623>>\n<<623+100=723>>\nAnswer: 723",
    )
    manifest = explorer.probes.manifest
    prompts = manifest.prompts | {"structured": next(explorer.stream(WORDS)).answer.prompt}
    explorer.probes.manifest = manifest.model_copy(update={"prompts": prompts})
    return explorer


@pytest.mark.parametrize("options", [{"max_new_tokens": 9}, {"max_new_tokens": 1}])
def test_with_no_correction_it_is_generate_itself(options):
    explorer = Explorer(tiny.folder(), tiny.probes(), "cpu")
    network = AutoModelForCausalLM.from_pretrained(tiny.folder(), dtype=torch.float32)
    arguments = _inputs(explorer, "9 + 7", "12345 + 6", WORDS) | GREEDY | options
    ours = network.generate(**arguments, custom_generate=explorer.decoding())
    assert torch.equal(ours, network.generate(**arguments))


def test_it_gives_what_ask_gives():
    explorer = Explorer(tiny.folder(), tiny.probes(), "cpu")
    questions = [f"{a} + {b}" for a, b in zip(range(10), range(3, 10), strict=False)]
    asked = [explorer.ask(question, "replace") for question in questions]
    assert any(answer.steps[0].original for answer in asked)
    inputs = _inputs(explorer, *questions)
    assert _texts(explorer, inputs, "replace") == [answer.text for answer in asked]


def test_a_padded_batch_is_corrected(explorer):
    inputs = _inputs(explorer, "348 + 275", WORDS)
    assert _texts(explorer, inputs) == ["623", "348+275=623>>\n<<623+100=723>>\nAnswer: 723"[:40]]
    assert _texts(explorer, inputs, max_new_tokens=2) == ["62", "34"]


def test_stopping_criteria_see_the_whole_batch_and_only_what_stands(explorer):
    inputs, seen = _inputs(explorer, "348 + 275", WORDS), []

    class Watching(StoppingCriteria):
        def __call__(self, input_ids, scores):
            seen.append(input_ids)
            return torch.zeros(2, dtype=torch.bool)

    stop = StopStringCriteria(explorer.model.tokenizer, ["523", "=72"])
    texts = _texts(explorer, inputs, stopping_criteria=[Watching(), stop])
    assert texts == ["623", "348+275=623>>\n<<623+100=72"]
    for count, ids in enumerate(seen, inputs.input_ids.shape[1] + 1):
        assert torch.equal(ids, seen[-1][:, :count])


@pytest.mark.parametrize("equals", ["equals", "is equal to"])
def test_a_result_after_a_word_for_equality_waits_for_its_correction(monkeypatch, equals):
    explorer = scripted(monkeypatch, f"<<So 348 + 275 {equals} 523 pens.")
    manifest = explorer.probes.manifest
    prompts = manifest.prompts | {"structured": next(explorer.stream(WORDS)).answer.prompt}
    explorer.probes.manifest = manifest.model_copy(update={"prompts": prompts})
    (text,) = _texts(explorer, _inputs(explorer, WORDS))
    assert text == explorer.ask(WORDS, "fused").text == f"So 348 + 275 {equals} 623 pens."


def test_the_callers_stop_token_ends_a_row(explorer):
    (newline,) = explorer.model.encode_more("\n")
    assert _texts(explorer, _inputs(explorer, WORDS), eos_token_id=newline) == ["348+275=623>>\n"]


def test_under_another_prompt_it_warns_and_changes_nothing(explorer):
    inputs = explorer.model.tokenizer(["348 + 275 = "], return_tensors="pt")
    decoding = explorer.decoding("fused")
    with pytest.warns(UserWarning, match="Nothing is corrected.*arithtui train"):
        out = explorer.model.network.generate(
            **inputs, **GREEDY, custom_generate=decoding, return_dict_in_generate=True
        )
    assert explorer.model.decode(out.sequences[0]) == "348 + 275 = 523"
    assert decoding.answers[0].steps[0].correct is False


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"do_sample": True}, "sampling"),
        ({"num_beams": 2}, "beam search"),
        ({"repetition_penalty": 2.0}, "RepetitionPenalty"),
        ({"output_scores": True, "return_dict_in_generate": True}, "output_scores"),
        ({"streamer": TextStreamer(None, skip_prompt=True)}, "streamer"),
    ],
)
def test_what_it_cannot_honour_is_refused(explorer, options, message):
    with pytest.raises(InputError, match=message):
        _texts(explorer, _inputs(explorer, "348 + 275"), **options)


def test_another_model_is_refused(explorer):
    network = transformers.AutoModelForCausalLM.from_pretrained(tiny.folder("qwen3"))
    with pytest.raises(InputError, match="other weights"):
        network.generate(torch.tensor([[5]]), **GREEDY, custom_generate=explorer.decoding())
