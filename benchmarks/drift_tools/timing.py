"""CPU time, which other work on the machine hardly changes."""

import time


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def timed_answers(fit, source, targets):
    """Each target's answer, and the seconds for the source and then for each target."""
    answer, fitting = timed(fit, source)
    answers, seconds = zip(*(timed(answer, target) for target in targets), strict=True)
    return answers, [fitting, *seconds]
