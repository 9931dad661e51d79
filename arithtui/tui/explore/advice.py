"""The line under the panels: what is happening, or what to do next."""

from collections.abc import Sequence

from rich.text import Text

from arithtui.answering.answer import Answer
from arithtui.arithmetic.parsing.questions import expression_in
from arithtui.base.display import printable
from arithtui.base.options import METHOD_TABLE
from arithtui.base.readouts import Step
from arithtui.base.wording import BUILT_IN
from arithtui.render.styles import FAINT, FLAGGED, RIGHT, WRONG
from arithtui.tui.explore.conversation import Conversation
from arithtui.tui.explore.marks import final_mark
from arithtui.tui.shell import Shell
from arithtui.tui.widgets.bars import progress_line

_BROWSE = "← → step through the digits."


def advice(shell: Shell, talk: Conversation) -> Text:
    if failure := talk.failure or shell.load_failure:
        remedy = " F6 picks a model." if failure == shell.load_failure else ""
        return Text(f"✗ {printable(failure)}{remedy}", WRONG)
    if shell.load_progress:
        meanwhile = "Your question is next." if talk.in_hand else "You can type."
        return progress_line(shell.load_progress).append(f" {meanwhile}", FAINT)
    if talk.in_hand:
        more = f" {len(talk.in_hand) - 1} more waiting." if talk.in_hand[1:] else ""
        return Text(f"Answering…{more} Esc stops.", FAINT)
    if talk.stopped:
        return Text("Stopped.", FAINT)
    manifest = shell.loaded.manifest if shell.loaded else None
    if manifest is None:
        return Text("No probes for this model: only the logit lens shows. F3 trains some.", FLAGGED)
    own = shell.settings.wording != BUILT_IN
    if talk.answer:
        return next_step(talk.answer, own)
    return Text("Ready, with your own prompt (Ctrl+O)." if own else "Ready.", FAINT)


def next_step(answer: Answer, own_prompt: bool = False) -> Text:
    steps = answer.steps
    wrong = [step for step in steps if step.correct is False]
    if not steps:
        if answer.correction == "none" and expression_in(answer.question):
            return Text("The model gave no result. Press Ctrl+F to ask for one.", FLAGGED)
        return Text("The model wrote no equation, so there is nothing to read.", FAINT)
    if not any(step.covered or step.parts for step in steps):
        cause = "under your own prompt (Ctrl+O)" if own_prompt else "by the probes, so left alone"
        return Text(f"Not covered {cause}. {_offer(steps)}")
    if wrong:
        return _about_wrong_steps(answer, wrong)
    if steps[0].correct and final_mark(answer.question, answer.answer) is False:
        offer = "" if answer.correction == "stepwise" else " Try Ctrl+F."
        return Text(f"✗ No step is false, but this is not the answer to your sum.{offer}", WRONG)
    if any(_is_changed(step) and step.correct for step in steps):
        return _about_right_steps(answer, f"Fixed by {answer.correction}", "Step fixed")
    if all(step.correct is None for step in steps):
        if answer.cut_off:
            return Text("The answer was cut off, at the token limit (Ctrl+O) or in a loop.")
        return Text(f"Arithmetic cannot tell whether this is right. {_BROWSE}")
    if answer.correction != "none":
        return _about_right_steps(answer, "Right, and left as it was", "No false step")
    if any(step.flagged and step.correct for step in steps):
        return Text("! The probes doubt a step, but its arithmetic is right: a false alarm.")
    return _about_right_steps(answer, "The arithmetic is right", "No false step")


def _about_right_steps(answer: Answer, of_a_sum: str, of_prose: str) -> Text:
    if final_mark(answer.question, answer.answer):
        return Text.assemble((f"✓ {of_a_sum}. ", RIGHT), _BROWSE)
    return Text(f"{of_prose}. Only the arithmetic is checked, not the reasoning or the answer.")


def _about_wrong_steps(answer: Answer, wrong: list[Step]) -> Text:
    if any(step.unfinished for step in wrong):
        return Text("✗ Stepwise could not finish, so the model's own result stands.", WRONG)
    if answer.correction == "none" and any(step.flagged for step in wrong):
        return Text("! The probes have caught an error. Press Ctrl+F to fix it.", FLAGGED)
    if not any(step.covered for step in wrong):
        return Text.assemble(("✗ Wrong, in a step that is not covered. ", WRONG), _offer(wrong))
    if answer.correction == "none":
        return Text.assemble(("✗ Wrong, and the probes missed it. ", WRONG), _BROWSE)
    if METHOD_TABLE[answer.correction].ours and any(s.flagged and not s.original for s in wrong):
        return Text(f"✗ Flagged, but {answer.correction} was not sure of another result.", WRONG)
    done = "Changed, but still wrong" if any(map(_is_changed, answer.steps)) else "Still wrong"
    return Text.assemble((f"✗ {done}. ", WRONG), "Try another method, or Enter for more.")


def _is_changed(step: Step) -> bool:
    return step.original is not None and step.original.written != step.written


def _offer(uncovered: Sequence[Step]) -> str:
    if any(step.task for step in uncovered):
        return "Ctrl+N trains on its kind."
    return "F3's Library lists what is."
