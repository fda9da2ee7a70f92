"""CPU time, which other work on the machine hardly changes."""

import os
import time


def cpu_seconds():
    """With finished child processes, since Frouros permutes in one."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def timed(function, *arguments):
    start = cpu_seconds()
    return function(*arguments), cpu_seconds() - start


def timed_answers(fit, source, targets):
    """Each target's answer, and the seconds for the source and then for each target."""
    answer, fitting = timed(fit, source)
    answers, seconds = zip(*(timed(answer, target) for target in targets), strict=True)
    return answers, [fitting, *seconds]
