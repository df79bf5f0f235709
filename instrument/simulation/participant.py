"""Simulate one participant's run through a study.

Arms, waves and items are assigned by the site's own code. Trials are bulk-inserted with past
timestamps, because a real trial takes about thirty queries and is stamped with the current time.
"""

from datetime import datetime, timedelta
from random import Random

from django.utils import timezone

from instrument.simulation.answers import ResponseGenerator
from instrument.simulation.questions import answer_question
from instrument.studies.models import Block, Enrolment, QuestionAnswer, Study
from instrument.studies.pools import ItemCopy, Pool
from instrument.studies.services.consent import record_consent
from instrument.studies.services.enrolment import create_enrolment
from instrument.studies.services.progress import advance_enrolment, finish_block
from instrument.trials.models import Response, Trial
from instrument.trials.selectors import select_remaining_items
from instrument.trials.services.flow import build_trial
from participants.models import Participant
from scoring.words import clean

DROPOUT_RATE = 0.1  # The proportion that leaves in a block after the first.


class SimulatedParticipant:
    """A simulated participant. Constructing one creates its enrolment.

    The order of the draws from `random` determines the data for a seed, so it must not change.
    """

    def __init__(self, study: Study, pools: dict[int, Pool], generator: ResponseGenerator) -> None:
        self.study, self.pools, self.generator = study, pools, generator
        self.enrolment = create_enrolment(study, Participant.Kind.SIMULATED)
        self.random = Random(f"{study.seed}:simulated:{self.enrolment.number}")
        self.ability = self.random.gauss(0, 1)
        self.on_phone = self.random.random() < 0.2
        self.enrolment.extra_time = study.extra_time_percent > 0 and self.random.random() < 0.05
        self.delays = {wave.number: timedelta(days=wave.days_after) for wave in study.waves.all()}
        start_offset = sum(self.delays.values(), timedelta(days=self.random.uniform(1, 2)))
        self.clock = timezone.now() - start_offset
        self.responses: list[Response] = []

    def run_study(self) -> list[Response]:
        """Complete the study or drop out, store every row, and return the unscored responses."""
        enrolment = self.enrolment
        timestamps: dict[str, datetime | None] = {"enrolled_at": self.clock, "wave_opens_at": None}
        if self.study.consent_form_id:
            record_consent(enrolment)
            enrolment.participant.consents.update(given_at=self.clock)
        dropout_index = self._draw_dropout_index()
        while enrolment.blocks_done != dropout_index and not enrolment.has_ended:
            wave, block = enrolment.wave, advance_enrolment(enrolment)
            if enrolment.arm_id:
                timestamps.setdefault("randomised_at", self.clock)
            if block:
                self._run_block(block)
                finish_block(enrolment)
                continue
            enrolment.completions.filter(wave=wave).update(completed_at=self.clock)
            if not enrolment.has_ended:
                self.clock += self.delays[enrolment.wave]
                timestamps["wave_opens_at"] = self.clock
        # Half of the dropouts stop explicitly. The others close the tab and stay active.
        if not enrolment.has_ended and self.random.random() < 0.5:
            enrolment.status = Enrolment.Status.STOPPED
        enrolment.ended_at = self.clock if enrolment.has_ended else None
        for field, timestamp in timestamps.items():
            setattr(enrolment, field, timestamp)
        enrolment.save()
        Trial.objects.bulk_create(response.trial for response in self.responses)
        return Response.objects.bulk_create(self.responses)

    def _draw_dropout_index(self) -> int | None:
        """Return the index of the block before which the participant leaves, or None."""
        block_count = self.study.blocks.exclude(kind=Block.Kind.DEBRIEFING).filter(arm=None).count()
        if block_count > 1 and self.random.random() < DROPOUT_RATE:
            return self.random.randrange(1, block_count)
        return None

    def _run_block(self, block: Block) -> None:
        """Store a questionnaire's answers, or add a task's unsaved responses to `responses`."""
        self.clock += timedelta(seconds=self.random.uniform(5, 40))
        if block.kind == Block.Kind.QUESTIONNAIRE:
            QuestionAnswer.objects.bulk_create(
                QuestionAnswer(
                    enrolment=self.enrolment,
                    question=question,
                    value=answer_question(question, self.ability, self.random),
                    answered_at=self.clock,
                )
                for question in block.questions.all()
            )
        elif block.kind == Block.Kind.TASK:
            block.pool = self.pools[block.pk]
            trials = [response.trial for response in self.responses]
            history = [(trial.block_id, trial.item_key) for trial in trials]
            for item in select_remaining_items(self.enrolment, block, history):
                self.responses.append(self._simulate_trial(block, item))

    def _simulate_trial(self, block: Block, item: ItemCopy) -> Response:
        """Advance the clock through one trial, and return its response. Neither is saved."""
        random, number = self.random, len(self.responses) + 1
        trial = build_trial(self.enrolment, block, item, self.clock, number=number, is_open=False)
        self_rating = min(max(round(random.gauss(55 + 7 * self.ability, 18)), 0), 100)
        trial.self_rating = self_rating if block.ask_self_rating else None
        words, duration = self.generator.generate_answer(
            trial.task, item, trial.seconds, self.ability, random
        )
        browser_ms = round(1000 * min(duration, trial.seconds or duration))
        word_ms = [round(1000 * duration * (index + 1) / len(words)) for index in range(len(words))]
        word_ms = [elapsed_ms for elapsed_ms in word_ms if elapsed_ms <= browser_ms]
        words = words[: len(word_ms)]
        server_ms = browser_ms + random.randint(40, 400)
        received_at = self.clock + timedelta(milliseconds=server_ms)
        if trial.feedback in (Block.Feedback.AFTER_EACH, Block.Feedback.LIVE):
            trial.feedback_shown_at = received_at + timedelta(seconds=1)
        self.clock = received_at + timedelta(seconds=random.uniform(2, 10))
        return Response(
            trial=trial,
            words=words,
            cleaned=[clean(word) for word in words],
            from_draft=False,
            counts=True,
            timed_out=trial.seconds is not None and duration >= trial.seconds,
            late=False,
            received_at=received_at,
            server_ms=server_ms,
            browser_ms=browser_ms,
            first_key_ms=round(word_ms[0] * random.uniform(0.4, 0.8)) if any(words) else None,
            word_ms=word_ms,
            pastes=int(random.random() < 0.005),
            tab_switches=int(random.random() < 0.02),
            on_phone=self.on_phone,
        )
