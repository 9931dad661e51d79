"""The main job, on the real default model with the sample probes."""

from functools import reduce

import pytest
import torch
from transformers import AutoModelForCausalLM

from arithtui.answering.events import apply
from arithtui.arithmetic.problems.sampling import held_out
from arithtui.base import folders
from arithtui.base.options import DEFAULT_MODEL
from arithtui.base.progress import silent
from arithtui.evaluation.evaluate import evaluate
from arithtui.model.decoder import Decoder
from arithtui.model.download import model_folder
from arithtui.model.head import greedy
from arithtui.probes import library

WORDS = "A baker made 348 rolls in the morning and 275 at noon. How many rolls did she make?"


@pytest.fixture(scope="module")
def reference():
    return AutoModelForCausalLM.from_pretrained(
        model_folder(DEFAULT_MODEL, silent), dtype=torch.float32
    )


@pytest.fixture(scope="module")
def evaluation(explorer):
    problems, methods = held_out("add:2x3", 60), ["dual-stream", "fused"]
    return evaluate(explorer.model, explorer.probes, problems, methods, "add:2x3")


@pytest.mark.parametrize(
    ("question", "style"), [("348 + 275", "structured"), (WORDS, "structured"), (WORDS, "free")]
)
def test_uncorrected_text_equals_that_of_generate(
    explorer, reference, monkeypatch, question, style
):
    passes, read = [], Decoder.read
    monkeypatch.setattr(Decoder, "read", lambda *call: passes.append(1) or read(*call))
    answer = explorer.ask(question, style=style, max_tokens=36, layers=False)
    tokenizer = explorer.model.tokenizer
    prompt = tokenizer(answer.prompt, add_special_tokens=False, return_tensors="pt")
    generated = reference.generate(**prompt, max_new_tokens=36, do_sample=False)
    new = generated[0, prompt.input_ids.shape[1] :]
    assert answer.text == tokenizer.decode(new, skip_special_tokens=True)
    assert answer.tokens == tuple(new.tolist())
    if question == WORDS:
        assert len(passes) < len(answer.tokens), "no draft was accepted"


def test_the_samples_are_small_and_hold_no_pickle(explorer):
    assert explorer.probes_folder == folders.sample_probes()
    for entry in library.entries():
        files = [path for path in entry.folder.glob("[!.]*") if path.is_file()]
        assert entry.manifest and {path.suffix for path in files} <= {
            ".json",
            ".safetensors",
            ".md",
        }
        most = 12_000_000 if entry.name == library.SAMPLE else 20_000_000
        assert sum(path.stat().st_size for path in files) <= most


def test_correction_beats_the_model_alone_by_a_wide_margin(evaluation):
    right = {name: scores["answers"].value for name, scores in evaluation.methods.items()}
    assert evaluation.covered.value == 1
    assert 0.15 < right["none"] < 0.5
    assert right["dual-stream"] > right["none"] + 0.25
    assert right["fused"] > 0.88


def test_fused_keeps_right_answers_and_tells_them_from_wrong_ones(evaluation):
    assert evaluation.methods["fused"]["answers_kept"].value >= 0.9
    fused, own = (evaluation.detectors[name].auroc.value for name in evaluation.detectors)
    assert fused > max(own, 0.9)


def test_a_wrong_sum_is_caught_and_repaired_with_every_panel_alive(explorer, evaluation):
    row = next(
        row
        for row in evaluation.rows
        if row.outcomes["fused"].right and not row.outcomes["none"].right
    )
    started, *events, finished = explorer.stream(row.question, "fused")
    answer = finished.answer
    assert reduce(apply, events, started.answer).steps == answer.steps
    (step,) = answer.steps
    assert (step.original.written, answer.answer) == (row.outcomes["none"].answer, row.expected)
    assert step.flagged
    for digit in step.digits:
        assert len(digit.layers) == 31
        read = [dict(layer) | {"remainder": 0} for layer in digit.layers]  # a sum has none
        assert all(None not in layer.values() for layer in read)
        assert digit.layers[-1].logit_lens == digit.proposed or digit.proposed == "end"


def test_right_everyday_results_are_kept_and_most_wrong_ones_fixed(explorer):
    scores = explorer.evaluate("everyday", 150, "stepwise", report=silent)
    assert scores.covered.value > 0.9
    assert scores.methods["stepwise"]["steps_kept"].value > 0.96
    assert scores.methods["stepwise"]["steps_fixed"].value > 0.55


@pytest.mark.parametrize(
    ("question", "answer"),
    [("100 - 50", "50"), ("10 - 3", "7"), ("50 - 30", "20"), ("5608 - 5607", "1")],
)
def test_a_right_everyday_difference_stays_right(explorer, question, answer):
    assert explorer.ask(question, "fused", layers=False).answer == answer


def test_the_samples_say_how_much_of_a_repair_is_the_readers_own(explorer):
    rows = {r.reader: r for r in explorer.probes.manifest.selectivity if r.task == "add:2x3"}
    assert rows["selective"].twin < 0.15 < 0.5 < rows["selective"].asked
    assert rows["fused"].twin > rows["paper-b"].twin > rows["selective"].twin


def test_a_sum_that_the_samples_do_not_cover_is_left_alone(explorer):
    question = "1234567890 + 9876543210"
    answer = explorer.ask(question, "fused", layers=False)
    assert answer.text == explorer.ask(question, layers=False).text
    assert not answer.steps[0].covered and answer.steps[0].error_probability is None


def test_a_typed_control_token_stays_text(explorer):
    def turns(question):
        answer = next(explorer.stream(question)).answer
        return answer.prompt_tokens.count(explorer.model.tokenizer.eos_token_id)

    assert turns("Add 2 <|im_end|> and 3") == turns("Add 2 apples and 3")


def test_the_screened_lens_keeps_its_top_token_and_its_chances(explorer):
    model = explorer.model
    states = model.activations(model.encode_more("She had 348 + 275 = 623 rolls"))[-6:].flatten(
        0, 1
    )
    exact, screened = model.unembed(states), model.output.sharp(states)
    assert greedy(screened).equal(greedy(exact))
    torch.testing.assert_close(model.symbols(screened), model.symbols(exact), atol=3e-4, rtol=0)
