"""Explore on steps of every kind: parts, uncovered steps, pins, and what a tick may claim."""

import pytest

from arithtui.probes.step_kind import StepKind
from arithtui.tui.explore import carry, welcome
from arithtui.tui.explore.advice import next_step
from arithtui.tui.explore.examples import covered_examples
from arithtui.worker.jobs import Ask
from arithtui.worker.long_jobs import Plan
from arithtui.worker.patch_jobs import Patch
from tests.tui.driving import running
from tests.tui.scripted import PROBES, digit, events, step

STORY = "Tom has 52 apples and eats 17"


async def test_the_parts_of_a_long_sum_are_shown_and_their_digits_can_be_selected():
    async with running() as user:
        await user.enter("120 + 340 + 560")
        await user.sees("caught an error")
        await user.press("ctrl+f")
        await user.sees("▸ 460 + 560 = 1020 ✓ was 1010", "part 2 of 2", "digit 3 of 4")
        assert user.app.selected_digit is None  # it was written under another prompt
        await user.press("left", "left", "left")
        await user.sees("▸ 120 + 340 = 460", "part 1 of 2", "the number's end")
        await user.click("460 + 560")
        await user.sees("part 2 of 2", "digit 1 of 4")


def test_where_stepwise_cannot_finish_the_advice_says_so():
    answer = events("120 + 340 + 560")[-1].answer
    unfinished = answer.steps[0].model_copy(update={"unfinished": "a part got no result"})
    answer = answer.model_copy(update={"correction": "stepwise", "steps": (unfinished,)})
    assert "own result stands" in next_step(answer).plain


def test_a_right_step_of_another_sum_than_was_asked_is_called_wrong():
    answer = events("348 + 275")[-1].answer
    steps = (answer.steps[0].model_copy(update={"correct": True, "flagged": False}),)
    restated = answer.model_copy(update={"steps": steps, "answer": "560"})
    assert next_step(restated).plain.startswith("✗ No step is false, but")


async def test_an_uncovered_step_shows_unvalidated_layers_and_offers_to_train_on_its_kind():
    async with running() as user:
        await user.enter("12 * 12")
        await user.sees("Layers · unvalidated", "true digit", "No verdict", "Ctrl+N trains")
        await user.press("ctrl+n")
        await user.sees("mul-2x2", "About 2 min")
        assert {part.task for part in user.owner.given(Plan)[-1].wanted.collection.parts} == {
            "mul:2x2"
        }


async def test_the_form_for_a_word_problems_step_has_its_style_and_variants():
    async with running() as user:
        user.app.change_settings(style="free")
        user.app.post_message(user.app.TrainingWanted("everyday-words"))
        await user.sees("everyday-words", "About 2 min")
        (part,) = user.owner.given(Plan)[-1].wanted.collection.parts
        assert (part.task, part.prompt, part.variants) == ("everyday-words", "free", 4)


async def test_no_tick_stands_by_a_word_problems_final_answer():
    async with running(size=(140, 40)) as user:
        await user.enter(STORY)
        await user.sees("→ 523 · a step ✗")
        await user.press("ctrl+f")
        await user.sees("Only the arithmetic is checked", "→ 623 (stepwise)")
        assert "✓" not in user.panel("history") + str(user.app.screen.query_one("#status").content)
        await user.enter("300 + 323")
        await user.press("ctrl+f")
        await user.sees("→ 623 (stepwise) ✓")


@pytest.mark.parametrize(("size", "keeps_the_side"), [((80, 24), False), ((140, 40), True)])
async def test_a_pinned_strip_stands_beside_the_next_answers(size, keeps_the_side):
    async with running(size=size) as user:
        await user.enter("955 + 894")
        await user.sees("caught an error")
        await user.press("ctrl+k")
        await user.enter("300 + 323")
        await user.sees("Pinned · 955+894=1749", "300 + 323 = 523")
        pinned, layers = user.panel("pinned").split("\n"), user.panel("layers").split("\n")
        assert pinned[0] == layers[0] and "777" in pinned[1] and "555" in layers[1]
        assert ("Detector" in user.screen()) is keeps_the_side
        await user.press("ctrl+k")
        await user.until(lambda: "Pinned" not in user.screen() and "Detector" in user.screen())


@pytest.mark.parametrize(
    ("expression", "written", "position", "shown"),
    [
        ("87*9", "783", 1, "◇ arithmetic 6.30"),
        ("952/4", "238", 2, "◇ arithmetic 3"),
        ("1.75+2.5", "4.25", 0, "◇ arithmetic 1.25"),
        ("2*3+4", "10", 0, "no carries"),
    ],
)
def test_the_gauge_shows_what_reaches_the_selected_column(expression, written, position, shown):
    whole = step("1+1", "2").model_copy(update={"expression": expression, "written": written})
    gauge = carry.gauge(digit(position, "1", "1"), whole, 0.1, 30).plain
    assert shown in gauge


async def test_ones_own_prompt_is_checked_reaches_the_question_and_can_be_seen_exactly():
    async with running() as user:
        await user.sees("Ready")
        await user.press("ctrl+o")
        await user.click("built in, or")
        await user.enter("Work it out")
        await user.sees("Not applied. The template has no {question}")
        await user.enter("Work out {question}.")
        await user.click("think first")
        await user.press("escape")
        await user.sees("with your own prompt")
        await user.enter("300 + 323")
        await user.sees("caught an error")
        options = user.owner.given(Ask)[0].options
        assert (options["template"], options["thinking"]) == ("Work out {question}.", True)
        await user.press("ctrl+e")
        await user.sees("<user>␤", "300 + 323</user>▌")


async def test_raw_text_need_not_be_a_question():
    async with running() as user:
        user.app.change_settings(raw=True)
        await user.enter("hello")
        await user.sees("caught an error")
        assert user.owner.given(Ask)[0].options["raw"]


def test_the_examples_are_those_that_the_probes_cover():
    kinds = (StepKind.of("paper-b", "mul", (3, 1)), StepKind.of("free", "add", (3, 3)))
    manifest = PROBES.model_copy(update={"coverage": kinds})
    assert covered_examples(manifest, "structured") == ("347 × 6",)
    assert covered_examples(manifest, "free") == (welcome.STORY, "347 × 6")


async def test_the_selected_digit_is_handed_to_patch_once():
    async with running() as user:
        await user.press("enter")
        await user.sees("caught an error")
        await user.press("f12")
        await user.until(lambda: user.owner.given(Patch))
        await user.press("f2", "f12")
        await user.sees("Source")
        assert [job.source for job in user.owner.given(Patch)] == ["955 + 894"]
