"""Sizing a preset, by trying the loaded model on ever harder sums."""

from arithtui.arithmetic.problems.sampling import problems
from arithtui.arithmetic.problems.tasks import Task
from arithtui.base.progress import Report, Stage, silent
from arithtui.base.wording import BUILT_IN, Wording
from arithtui.model.language_model import LanguageModel
from arithtui.training.choices import changed
from arithtui.training.collecting import decoder_for, observe
from arithtui.training.presets import capped, preset
from arithtui.training.recipe import Collection, Part, Recipe

_TRIAL = {"until-error": 32, "balanced": 64}  # problems


def preset_for(
    model: LanguageModel,
    name: str,
    seed: int = 0,
    report: Report = silent,
    solutions: str | None = None,
    wording: Wording = BUILT_IN,
) -> Recipe:
    """The preset, sized by how often this model errs on training problems."""

    def error_rate(task: str, prompt: str, sampling: str) -> float:
        trial = problems(Task.parse(task), _TRIAL[sampling], 0, "train")
        stage = Stage(report, f"Trying the model on {task}", len(trial), "problems")
        part = Part(task=task, prompt=prompt, count=len(trial))
        how = changed(Collection(parts=(part,), wording=wording), sampling=sampling)
        seen = observe(decoder_for(model, how, part), trial, how, part, stage)
        return sum(any(row.wrong for row in rows) for _, rows in seen) / len(trial)

    recipe = preset(name, error_rate, seed, solutions)
    is_a_papers = name.startswith("paper")  # whose sizes are the paper's own
    collection = recipe.collection if is_a_papers else capped(recipe.collection, model.identity)
    return changed(recipe, collection=changed(collection, wording=wording))
