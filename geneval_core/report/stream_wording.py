"""What a stream's alarm says."""

from __future__ import annotations

from geneval_core.report.wording import alarm_sentence
from geneval_core.studies.alarm import RANGE, Alarm

TOO_FEW = "No alarm so far, but too few independent samples have come for one to be sure to sound."
UNORDERED = "These samples are in no known order, so no onset can be told."


def stream_sentence(alarm: Alarm | None, too_few: bool, with_batches: bool = True) -> str:
    if too_few:
        return TOO_FEW
    why = " The samples left the source's range." if alarm and alarm.cause == RANGE else ""
    return alarm_sentence(alarm, with_batches) + why
