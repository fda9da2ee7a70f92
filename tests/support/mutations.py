"""Seeded damage to a file, for the fuzzer."""

import random
import re

_TOKENS = [
    *(b"", b"\n", b"\r", b"\0", b'"', b",", b";", b"\t", b" ", b"-", b"0", b"-1", b"1e999", b"nan"),
    *(b"9" * 25, b"null", b"[]", b"{}", b"[1,2]", b"true", b"\xff", b"None", b"Low", b"time"),
    *(b"0001-01-01", b"9999-12-31T23:59:59", b"25:61", b"-999", b"5 kg", b"X_Value", b"Total"),
]


def mutated(content, seed):
    chance = random.Random(seed)
    for _ in range(chance.choice([1, 1, 2, 4])):
        content = chance.choice([_splice, _field, _field, _column, _lines, _cut])(content, chance)
    return content


def _splice(content, chance):
    at = int(chance.random() ** 3 * len(content))  # mostly in the header
    new = chance.choice([*_TOKENS, chance.randbytes(chance.randint(1, 4))])
    return content[:at] + new + content[at + chance.choice([0, 1, len(new)]) :]


def _field(content, chance):
    """One word or number is replaced: once, or wherever it stands."""
    words = re.findall(rb"[\w.:-]+", content) or [b"x"]
    old = words[int(chance.random() ** 3 * len(words))]
    return content.replace(
        old, chance.choice([*_TOKENS, chance.choice(words)]), chance.choice([1, -1])
    )


def _column(content, chance):
    at, new = chance.randrange(8), chance.choice(_TOKENS)
    pattern = rb"(?m)^((?:[^,;\t\n]*[,;\t]){%d})[^,;\t\n]*(?=[^a-z\n]*$)" % at
    return re.sub(pattern, lambda found: found[1] + new, content)


def _lines(content, chance):
    lines = content.split(b"\n")
    first, second = (int(chance.random() ** 2 * len(lines)) for _ in range(2))
    lines[first : first + chance.choice([0, 1, 1, 50])] = lines[
        second : second + chance.randrange(3)
    ]
    return b"\n".join(lines)


def _cut(content, chance):
    return content[: int(chance.random() * len(content))]
