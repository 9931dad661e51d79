"""The loop that answers one question.

The model always writes its own result first, while the probes read along. Only then is it clear
that the number is a result and not the start of `300 + 75`. A correction rewinds to it, and the
rest of the answer is generated from the corrected text.
"""

from collections.abc import Iterator
from dataclasses import replace

from arithtui.answering.answer import Answer
from arithtui.answering.corrector import Corrector, replacing
from arithtui.answering.events import Event, Finished, Started
from arithtui.answering.looping import is_looping
from arithtui.answering.posing import Posed, pose_part
from arithtui.answering.repairs import Repairs
from arithtui.answering.setup import Setup
from arithtui.answering.shown import Shown
from arithtui.answering.written import WrittenStep, marked
from arithtui.arithmetic.parsing import equations
from arithtui.arithmetic.parsing.answers import final_answer
from arithtui.arithmetic.parsing.run_on import run_on_start
from arithtui.base.options import MESSAGES
from arithtui.base.readouts import Step
from arithtui.model.reply import Reply
from arithtui.model.tape import Decoding, without_events

_KEPT = 128  # the most tokens whose states are kept, in case later text shows them to be a result
_REWRITE = 16  # tokens allowed for a result after a re-prompt
_UNDECIDED = 200  # characters after an equals sign, within which it may yet prove to be a step's


class Answering:
    def __init__(self, setup: Setup, posed: Posed) -> None:
        model, options, prompt = setup.model, setup.options, posed.prompt
        self._setup, self._options, self._coverage = setup, options, posed.coverage
        self._expression = prompt.expression  # if there is one, its step is the whole answer
        self.reply = Reply(model, prompt, options.max_tokens, drafts=True)
        self._shown = Shown(
            Answer(
                question=posed.question,
                prompt=model.decode(prompt.tokens, special=True),
                opening=prompt.opening,
                correction=options.correct,
                model=model.identity.name,
                detector=setup.readout.detector if setup.readout else None,
                kind=setup.readout.kind if setup.readout else None,
                style=posed.style,
                prompt_tokens=tuple(prompt.tokens),
            )
        )
        self._corrector = Corrector(self.reply, posed.coverage, setup.readout, options.layers)
        self._repairs = Repairs(
            setup, self.reply, self._corrector, self._shown, self._ask_part, not prompt.expression
        )
        self._scanned = 0  # characters of the reply that hold the settled steps
        self._redoing: tuple[Step, int] | None = None  # and where its new result is due
        self.ends_loops = options.max_tokens is None  # a limit that the user set is kept to
        self.is_followed = False  # by a decoding of the same text, which may fall behind
        self._cut_off = False  # whether it was ended before the model had finished

    def run(self) -> Decoding[Answer]:
        """Yields events, and requests for the model."""
        reply, shown = self.reply, self._shown
        yield Started(shown.answer)
        while not reply.finished:
            yield from reply.step()
            self._end_if_done()
            yield from shown.text(reply.text)
            yield from self._watch()
        if self._expression and not shown.settled:
            step = yield from self._repairs.supply(self._expression)
            yield from shown.text(reply.text)
            if step:
                yield from shown.settle(step)
        ending = {
            "answer": self._final_answer(),
            "tokens": tuple(reply.tokens),
            "cut_off": self._cut_off or not reply.stopped,
        }
        answer = shown.answer.model_copy(update=ending)
        yield Finished(answer)
        return answer

    def certain_tokens(self) -> int:
        """How many of the reply's tokens no correction can change any more."""
        reply = self.reply
        if self._expression:
            return len(reply.tokens) if self._shown.settled else 0
        return self._tokens_before_results(len(reply.whole) - _UNDECIDED)

    def _tokens_before_results(self, offset: int = 0) -> int:
        """How many tokens lie before any result that is still to be found from `offset` on."""
        reply = self.reply
        return reply.tokens_before(equations.first_equals(reply.whole, max(self._scanned, offset)))

    def _final_answer(self) -> str | None:
        reply, steps = self.reply, self._shown.answer.steps
        asks_for_result = reply.opening.rstrip().endswith("=")
        if steps and (self._expression or (asks_for_result and steps[0].span[0] <= 1)):
            return steps[0].written or None
        return final_answer(reply.whole if self._expression else reply.text)

    def _end_if_done(self) -> None:
        """End a reply that has run on into a question of its own, or that is caught in a loop."""
        reply = self.reply
        run_on = None if self._options.raw else run_on_start(reply.whole)
        if run_on is not None and run_on >= max(self._scanned, len(reply.opening)):
            reply.close(reply.tokens_through(run_on))
        elif self.ends_loops and not reply.finished and is_looping(reply.text):
            reply.halt()

    def _watch(self) -> Decoding[None]:
        """Follow the step that is being written, and deal with it once it is settled."""
        reply, shown = self.reply, self._shown
        while not (self._expression and shown.settled):
            steps = equations.find_steps(reply.whole, self._scanned, reply.finished)
            found = next(iter(steps), None)
            if self._redoing and (
                found.result_start > self._redoing[1] if found else reply.finished
            ):
                yield from self._settle(self._redoing[0])  # the model did not write it again
                continue
            if found is None:
                yield from shown.step(self._redoing[0] if self._redoing else None)
                needless = 0 if self.is_followed else self._tokens_before_results()
                reply.release(max(needless, len(reply.tokens) - _KEPT))
                return
            if found.result_start < len(reply.opening):  # raw text gave its first digits
                self._scanned = found.result_end
                continue
            written = WrittenStep.of(found, reply)
            yield from self._corrector.prepare(written)
            unmarked = self._corrector.read(written)
            step = marked(unmarked, found)
            if self._redoing:
                step = replacing(self._redoing[0], step)
            yield from shown.step(step)
            if not found.settled:
                return
            splits = self._repairs.splits(self._expression or written.expression)
            if splits or not self._setup.reprompts:
                step = yield from self._repair(found, written, unmarked)
            elif step.flagged and not self._redoing:
                yield from self._reprompt(found, step)
                continue
            self._scanned = len(reply.opening) + step.span[1]
            yield from self._settle(step)

    def _settle(self, step: Step) -> Iterator[Event]:
        if self._was_cut_short(step):
            step = step.model_copy(update={"correct": None})
        yield from self._shown.settle(step)
        self._redoing = None

    def _was_cut_short(self, step: Step) -> bool:
        """Whether the token limit fell inside a result that was right so far."""
        reply = self.reply
        at_limit = reply.finished and not reply.stopped
        so_far = step.written + reply.text[step.span[1] :].removesuffix(",")
        begins_rightly = step.correct is False and (step.truth or "").startswith(so_far)
        return at_limit and begins_rightly

    def _reprompt(self, found: equations.Equation, step: Step) -> Iterator[Event]:
        reply = self.reply
        tokens = reply.reprompt(found, MESSAGES[self._options.message])
        reply.allow(len(tokens) + _REWRITE)
        reply.rewrite(reply.span(found).stop, tokens)
        self._scanned = found.result_end
        self._redoing = step, len(reply.whole) + 1  # its token may begin with a space
        yield from self._shown.text(reply.text)

    def _repair(
        self, found: equations.Equation, written: WrittenStep, step: Step
    ) -> Decoding[Step]:
        """Gives the step that stands, marked."""
        reply, asked = self.reply, self._expression
        ran_into_limit = written.tokens.stop == len(reply.tokens)
        if asked and self._was_restated(asked, written, step):
            chain = marked(step, found)
            step = (yield from self._repairs.supply(asked, chain)) or chain
        else:
            step = marked((yield from self._repairs.repair(found, written, step)), found)
            if ran_into_limit and step.written != written.result:
                reply.close(len(reply.tokens))
                self._cut_off = asked is None
        yield from self._shown.text(reply.text)
        return step

    def _was_restated(self, asked: str, written: WrittenStep, step: Step) -> bool:
        """As in `(3 + 4) * 2 = 8 * 2 = 16`, where no step checks the 8. Stepwise takes it whole.

        If what was asked is simple, a flagged step is repaired as any other.
        """
        in_chain = "=" in self.reply.text[: written.span[0]] and written.expression != asked
        is_stepwise = self._options.correct == "stepwise"
        takes_whole = self._repairs.splits(asked) or (is_stepwise and not step.flagged)
        return in_chain and takes_whole and self._coverage.covers(asked)

    def _ask_part(self, expression: str) -> Decoding[Answer]:
        """One of stepwise's parts, as a question of its own. It is repaired, but not split."""
        options = replace(self._options, correct="fused", max_tokens=None)
        setup = replace(self._setup, options=options)
        return without_events(Answering(setup, pose_part(setup, expression)).run())
