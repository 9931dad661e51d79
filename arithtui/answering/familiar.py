"""Whether a probe set was trained under a prompt. Rendered text decides, and never a name.

A set keeps each of its prompts as it was rendered for one problem. A prompt is familiar if the
same wording renders both that text for that problem, and these tokens for this question.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

from arithtui.base.errors import InputError
from arithtui.base.options import SUM_PROMPTS
from arithtui.base.wording import BUILT_IN, Wording
from arithtui.model.language_model import LanguageModel
from arithtui.model.prompts import Prompt, expression_prompt, word_prompt
from arithtui.probes.manifest import Manifest

_STAND_IN = "QuestionStandsHere"
_PAPER_A_QUESTION = re.compile(r".*<<([0-9]+[-+][0-9]+)=", re.DOTALL)
_ARITHMETIC = re.compile(r"[-+*/^(). 0-9]+")
# For each model, by all else that decides it: whether it still renders a stored prompt.
_UNCHANGED = WeakKeyDictionary[LanguageModel, dict[object, bool]]()


@dataclass(frozen=True)
class FamiliarPrompts:
    model: LanguageModel
    manifest: Manifest

    @cached_property
    def wording(self) -> Wording:
        return self.manifest.wording

    def identify(self, prompt: Prompt, wording: Wording) -> tuple[Prompt, str | None]:
        """The set's own prompt that has these tokens; or else `prompt`, and why there is none."""
        own = prompt if wording == self.wording and not wording.verbatim else self._same(prompt)
        if own is None:
            return prompt, self._how_to_train(wording)
        if not self._is_unchanged(own.name):
            return own, (
                "the model's chat template no longer gives the prompt that the probes were "
                "trained under; restore it, or train them again"
            )
        return own, None

    def _same(self, prompt: Prompt) -> Prompt | None:
        text = self.model.decode(prompt.tokens, special=True)
        for name in self.manifest.prompts:
            question, own = self._rendering_as(text, name) or ("", None)
            # A question is one line. More would be another prompt, hidden in the question's place.
            if own and own.tokens == prompt.tokens and "\n" not in question:
                return own
        return None

    def _is_unchanged(self, name: str) -> bool:
        stored = self.manifest.prompts.get(name)
        if stored is None:  # then the set covers nothing under it
            return True
        known = _UNCHANGED.setdefault(self.model, {})
        key = name, stored, self.wording, str(self.model.tokenizer.chat_template)
        if key not in known:
            _, again = self._rendering_as(stored, name) or ("", None)
            text = again and self.model.decode(again.tokens, special=True)
            known[key] = text == stored
        return known[key]

    def _rendering_as(self, text: str, name: str) -> tuple[str, Prompt] | None:
        """The question that stands in `text`, if it is the prompt `name`, and that prompt anew."""
        try:
            found = self._pattern(name).fullmatch(text)
            if found is None or (name in SUM_PROMPTS and not _ARITHMETIC.fullmatch(found[1])):
                return None
            return found[1], self._render(name, found[1])
        except InputError:  # the chat template refuses it now
            return None

    def _pattern(self, name: str) -> re.Pattern[str]:
        if name.startswith("paper-a"):
            return _PAPER_A_QUESTION
        frame = self.model.decode(self._render(name, _STAND_IN).tokens, special=True)
        before, *after = map(re.escape, frame.split(_STAND_IN))
        return re.compile(before + "(.+?)" + r"(?:\1)".join(after), re.DOTALL)

    def _render(self, name: str, question: str) -> Prompt:
        if name in SUM_PROMPTS:
            return expression_prompt(self.model, name, question.replace(" ", ""), self.wording)
        return word_prompt(self.model, name, question, self.wording)

    def _how_to_train(self, wording: Wording) -> str:
        trained = self.wording.flags()
        if wording == BUILT_IN:
            return f"the probes were trained under another prompt; ask with {trained}"
        flags = "--raw --template '… {question} = '" if wording.verbatim else wording.flags()
        return (
            "the probes were not trained under this prompt; "
            f"train a set for it with arithtui train --out DIR {flags}"
        )
