"""Putting a conversation on Explore's panels."""

from pathlib import PurePath

from rich.text import Text
from textual.widgets import Static

from arithtui.answering.answer import Answer
from arithtui.base.display import printable
from arithtui.base.readouts import Step
from arithtui.render.layer_strip import STRIP_LABEL
from arithtui.render.parts import name_of_part
from arithtui.render.worksheet import place, worksheet
from arithtui.tui.explore import carry, readouts, transcript, welcome
from arithtui.tui.explore.advice import advice
from arithtui.tui.explore.conversation import Conversation
from arithtui.tui.explore.picks import Pick
from arithtui.tui.page import Page
from arithtui.tui.widgets.panel import Panel

_FRAME = 4  # columns of a panel's border and padding
_SIDE = 38  # columns that the carry and detector panels like to have
_WIDEST_STRIP = 37  # layers for which the panel is widened; more are thinned out


def draw(page: Page, panels: dict[str, Panel], talk: Conversation) -> None:
    shell = page.shell
    answer, step, digit, pick = talk.answer, talk.step, talk.digit, talk.pick
    shell.selected_answer, shell.selected_digit = answer, talk.digit_in_text
    _share_width(page, panels, talk.pinned is not None)
    if talk.pinned:
        pinned, at = talk.pinned
        panels["pinned"].show(readouts.layers, at.digit_of(pinned), page.has_class("-tall"))
    _draw_status(page.query_one("#status", Static), advice(shell, talk))
    _draw_history(panels["history"], talk)
    _retitle(panels, talk)
    if answer is None:
        if talk.in_hand:
            panels["answer"].show(welcome.faint, printable(f"> {talk.in_hand[0].question}"))
        else:
            panels["answer"].show(welcome.examples, talk.examples)
        for name, words in welcome.INTRODUCTIONS.items():
            panels[name].show(welcome.faint, words)
        return
    panels["answer"].show(transcript.transcript, answer, pick, talk.streaming)
    if step and pick:
        panels["worksheet"].show(worksheet, step, pick.digit)
    else:
        panels["worksheet"].show(None)
    if step and digit:
        panels["layers"].show(readouts.layers, digit, page.has_class("-tall"))
        panels["carry"].show(carry.gauge, digit, step, shell.settings.delta)
        panels["detector"].show(readouts.detector, digit, step.covered)
    else:
        for name in ("layers", "carry", "detector"):
            panels[name].show(None)


def _share_width(page: Page, panels: dict[str, Panel], pinned: bool) -> None:
    """Two strips get equal widths, and take that of the side panels if they need it."""
    loaded, strips = page.shell.loaded, 1 + pinned
    layers = min(loaded.model.layers, _WIDEST_STRIP) if loaded else 0
    room = (page.size.width - _SIDE) // strips - STRIP_LABEL - _FRAME
    crowded = pinned and room < layers
    page.set_class(pinned, "-pinned").set_class(crowded, "-crowded")
    cell = 2 if room >= 2 * layers else 1
    for name in ("layers", "pinned"):
        panels[name].styles.min_width = None if crowded else STRIP_LABEL + cell * layers + _FRAME


def _draw_status(status: Static, text: Text) -> None:
    before = status.content
    if text != before:
        wraps = max(len(text), len(str(before))) >= status.size.width or "\n" in f"{text}{before}"
        status.update(text, layout=wraps)


def _draw_history(panel: Panel, talk: Conversation) -> None:
    """As many as fit, from the newest, with the answer on show among them."""
    if rows := panel.size.height:
        lines = talk.history.answered[::-1]
        here = next((n for n, line in enumerate(lines) if line is talk.line), 0)
        first = max(here - rows + 1, 0)
        panel.show(transcript.earlier, lines[first : first + rows], talk.line)


def _retitle(panels: dict[str, Panel], talk: Conversation) -> None:
    answer, step, pick = talk.answer, talk.step, talk.pick
    worksheet, layers = ["Worksheet"], ["Layers"]
    if answer and step and pick and not talk.streaming:
        if len(answer.steps) > 1:
            worksheet.append(f"step {pick.step + 1} of {len(answer.steps)}")
        if pick.part is not None:
            worksheet.append(name_of_part(answer.steps[pick.step], pick.part))
        layers.append(place(step, pick.digit))
    if step and step.settled and _is_unvalidated(step):
        layers.insert(1, "unvalidated")
    panels["answer"].retitle(
        f"Answer · {answer.style} style" if answer and answer.style else "Answer"
    )
    panels["worksheet"].retitle(" · ".join(worksheet))
    panels["layers"].retitle(" · ".join(layers))
    panels["carry"].retitle(carry.title(step))
    if talk.pinned:
        panels["pinned"].retitle(_pinned_title(*talk.pinned, other=answer))


def _is_unvalidated(step: Step) -> bool:
    """Whether probes read a step that they do not cover. The logit lens needs no validation."""
    layers = (layer for digit in step.positions for layer in digit.layers)
    return not step.covered and any(len(layer.distributions) > 1 for layer in layers)


def _pinned_title(answer: Answer, pick: Pick, other: Answer | None) -> str:
    step = pick.step_of(answer)
    words = [
        "Pinned",
        f"{step.expression}={step.written}",
        place(step, pick.digit).partition(" of ")[0],
    ]
    if _is_unvalidated(step):
        words.insert(1, "unvalidated")
    if other and other.model != answer.model:
        words.insert(1, PurePath(answer.model).name)
    return " · ".join(words)
