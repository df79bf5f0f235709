"""Validation of a study before it opens."""

from collections.abc import Iterator, Sequence

from django.core.exceptions import ValidationError

from instrument.studies.models import Block, Study
from instrument.studies.pools import Pool, draw_pools
from participants.platforms import PLATFORMS
from scoring import load_space
from scoring.errors import ScoringError
from scoring.tasks import get_task
from scoring.tasks.base import Answer


def validate_design(study: Study) -> dict[int, Pool]:
    """Return the pools of `study` by block id, or raise `ValidationError` with all problems."""
    blocks = list(study.blocks.select_related("arm"))
    pools = draw_pools(study)
    problems = [
        *_find_structure_problems(study, blocks),
        *_find_block_problems(study, blocks, pools),
    ]
    for arm in study.arms.all() or [None]:
        arm_blocks = [block for block in blocks if block.arm in (None, arm)]
        problems += _find_sequence_problems(arm_blocks, pools)
    if problems:
        raise ValidationError(list(dict.fromkeys(problems)))
    return pools


def validate_recruitment(study: Study) -> None:
    """Raise `ValidationError` unless every wave of `study` can pay or credit its participants."""
    if study.ids_forgotten_at:
        raise ValidationError(
            "Its recruitment ids are forgotten, so it could neither pay nor recognise those who "
            "took part. Clone it instead."
        )
    platform = PLATFORMS[study.platform]
    problems = []
    for wave in study.waves.all():
        if problem := platform.find_wave_problem(wave):
            problems.append(problem)
        # Without a delay, participants would continue past the session that they signed up for.
        if study.has_recruitment_ids and wave.number > 1 and not wave.days_after:
            problems.append(f"{wave} needs a wait of more than 0 days after the wave before.")
    if problems:
        raise ValidationError(problems)


def _find_structure_problems(study: Study, blocks: Sequence[Block]) -> Iterator[str]:
    if not study.consent_form or not study.consent_form.text.strip():
        yield "Write the consent form."
    used_waves = {block.wave for block in blocks if block.kind != Block.Kind.DEBRIEFING}
    waves = [wave.number for wave in study.waves.all()]
    if not used_waves and study.purpose != Study.Purpose.PLAY:
        yield "Add at least one block besides the debriefing."
    elif waves != list(range(1, len(waves) + 1)):
        yield "Number the waves 1, 2, 3… without a gap."
    else:
        for number in sorted((used_waves or {1}) - set(waves)):
            yield f"A block is in wave {number}, which does not exist. Move it, or add the wave."
        for number in sorted(set(waves) - (used_waves or {1})):
            yield f"Wave {number} has no block. Give it one, or delete the wave."
    has_arm_block = any(block.arm_id and block.kind != Block.Kind.DEBRIEFING for block in blocks)
    if study.arms.exists() and not has_arm_block:
        yield "The arms do not differ. Give at least one block to one arm alone."


def _find_block_problems(
    study: Study, blocks: Sequence[Block], pools: dict[int, Pool]
) -> Iterator[str]:
    space = load_space(study.space)
    space.prepare_vocabulary()  # Otherwise the first participant would wait for it.
    for block in blocks:
        if block.arm and block.arm.study_id != study.pk:
            yield f"The block “{block}” is given to an arm of another study."
        if block.kind == Block.Kind.QUESTIONNAIRE and not block.questions.exists():
            yield f"The questionnaire “{block}” has no questions."
        if block.kind == Block.Kind.EXAMPLE:
            try:
                parts = {**(block.example or {})}
                task = get_task(parts.pop("task"))
                if problem := task.score(Answer(**parts), space).problem:
                    yield f"The worked example “{block}” cannot be scored: {problem}"
            except AttributeError, KeyError, TypeError, ScoringError:
                yield f"The worked example “{block}” needs a task, its prompts and an answer."
        if (pool := pools.get(block.pk)) is None:
            continue
        task = get_task(pool["task"])
        if block.feedback == Block.Feedback.LIVE and not task.has_meter:
            yield f"The block “{block}” cannot be live: the task “{task.title}” has no meter."
        for item in (item for form in pool["forms"] for item in form):
            try:
                task.check_item(Answer(item["prompts"], [], item["solutions"], item["n"]), space)
            except ScoringError as error:
                yield f"In the block “{block}”, {' / '.join(item['prompts'])}: {error}"


def _find_sequence_problems(blocks: Sequence[Block], pools: dict[int, Pool]) -> Iterator[str]:
    """Yield duplicate names in one arm's `blocks`, and blocks that could run out of new items."""
    names = [block.name for block in blocks]
    for name in {name for name in names if names.count(name) > 1}:
        yield f"One arm has two blocks named “{name}”, which the data could not tell apart."
    earlier_draws: list[tuple[set[str], int]] = []
    for block in blocks:
        if (pool := pools.get(block.pk)) is None:
            continue
        form = pool["forms"][pool["turn"]]
        keys = set() if get_task(pool["task"]).is_repeatable else {item["key"] for item in form}
        unseen_count = len(form) - sum(
            min(len(keys & seen), count) for seen, count in earlier_draws
        )
        if not 0 < pool["count"] <= unseen_count:
            yield (
                f"The block “{block}” needs {max(pool['count'], 1)} items that a person has not "
                f"met, and can count on {max(unseen_count, 0)}. Blocks that are ordered or "
                "shuffled all take their set's first items: change this one's selection, or pick "
                "other items."
            )
        earlier_draws.append((keys, pool["count"]))
