"""The two-operand parts in which `stepwise` had a step worked out."""

from rich.text import Text

from arithtui.arithmetic.operations.operation import operation_of
from arithtui.base.display import printable
from arithtui.base.readouts import Step
from arithtui.render.styles import FAINT, FLAGGED, mark


def parts_text(step: Step) -> Text:
    """A line for each part, and why they were given up if they were. Empty with neither."""
    lines = (
        [Text(f"Worked out by the model{',' * _is_alone(step)} {how_worked(step)}:")]
        if step.parts
        else []
    )
    lines += map(_line, step.parts)
    if step.unfinished:
        reason = printable(step.unfinished)
        lines.append(Text(f"Stepwise did not finish: {reason}. The model's own stands.", FLAGGED))
    return Text("\n").join(lines)


def how_worked(step: Step) -> str:
    return "asked on its own" if _is_alone(step) else "in parts"


def name_of_part(step: Step, index: int) -> str:
    return how_worked(step) if _is_alone(step) else f"part {index + 1} of {len(step.parts)}"


def _is_alone(step: Step) -> bool:
    return [part.expression for part in step.parts] == [step.expression]


def _line(part: Step) -> Text:
    equation = f"  {operation_of(part.expression).text()} = {part.written} "
    line = Text.assemble(printable(equation), mark(part.correct))
    if part.original and part.original.written not in ("", part.written):
        line.append(f" repaired from {printable(part.original.written)}", FAINT)
    return line
