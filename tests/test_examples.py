"""What a set offers a newcomer: its examples, and its coverage in plain words."""

from arithtui import Explorer
from arithtui.base.progress import silent
from arithtui.probes.coverage_words import coverage_in_words
from arithtui.probes.library import read_manifest
from arithtui.probes.step_kind import StepKind
from arithtui.training.examples import find_examples
from arithtui.training.selection import Selection
from arithtui.tui.explore.examples import covered_examples
from tests import tiny


def _manifest(**fields):
    return read_manifest(tiny.probes()).model_copy(update=fields)


def test_an_example_is_a_covered_step_that_the_model_gets_wrong():
    explorer = Explorer(tiny.folder(), tiny.probes(), "cpu")
    arguments = explorer.model, explorer.probes, Selection(tiny.store(), tiny.BRIEFLY), silent
    (example,) = find_examples(*arguments)
    (step,) = explorer.ask(example).steps
    assert step.covered and step.correct is False
    explorer.probes.manifest = _manifest(coverage=())
    assert find_examples(*arguments) == ()


def test_a_recorded_word_problem_is_offered_only_in_the_style_that_it_was_tried_in():
    examples = "696 + 766", "Ruby has 62 pens and buys 218. How many has she?"
    manifest = _manifest(examples=examples, style="worked")
    assert covered_examples(manifest, "worked") == examples
    assert covered_examples(manifest, "free") == examples[:1]


def test_each_gap_in_the_coverage_has_its_reason():
    manifest = _manifest(
        coverage=(StepKind.of("paper-b", "add", (3, 3)), StepKind.of("worked", "add", (2, 2))),
        harmed=(StepKind.of("paper-b", "mul", (2, 2)),) * 2,
        unproven=(StepKind.of("paper-b", "add", (5, 5)),),
    )
    typed, story, style, harmed, unproven, rest = coverage_in_words(manifest)
    assert typed.endswith("sums, 3 digits each.") and "worked word problems: sums" in story
    assert "worked style" in style
    assert "spoilt" in harmed and harmed.endswith(": products, 2 by 2 digits.")
    assert "validation" in unproven and "5 digits" in unproven
    assert "differences, quotients when typed" in rest and "structured or free style" in rest


def test_a_set_names_the_prompt_of_ones_own_that_it_was_trained_under():
    recipe = {"collection": {"wording": {"template": "Work out {question}."}}}
    own = coverage_in_words(_manifest(recipe=recipe))
    (added,) = set(own) - set(coverage_in_words(_manifest()))
    assert "--template 'Work out {question}.'" in added
