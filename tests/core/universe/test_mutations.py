"""Mangled text gives a universe or diagnostics, and never a traceback."""

import random
import re

import pytest

from worldloom import WorldloomError
from worldloom.universe import bundled_names, check, load, read_pack

ODD_VALUES = [
    *("", "~", "no", "0", "-1", "1e9", "1e-50", "1e999", ".nan", "0,5", "9" * 30, "²", "energy", "money", "meters"),
    *("[]", "{}", "[[]]", "[{}]", "[~]", "[1]", "[1, 2, 3]", "{a: 1}", "{1: ~}", "''", "*a", "&a [1]", "!!set {}", "|"),
]
ODD_BYTES = [bytes([byte]) for byte in b"\t\n\r\0 :-#[]{},&*!|>'\"%@?\\\xff\xc3"]
ODD_BYTES += [text.encode() for text in ("---\n", "<<: ", "\ufeff", "\u2028", "\x85", "\xa0", "🛏")]
WORD = re.compile(rb"[\w.]+|\[[^]\n]*]|\{[^}\n]*}")


def mangle(content, chance):
    lines = [line for line in content.split(b"\n") if not line.lstrip().startswith(b"#")]
    at = chance.randrange(len(lines))
    line, words = lines[at], list(WORD.finditer(lines[at]))
    cut = chance.randint(0, len(line))
    choices = [b"", b"  " + line, line[2:], line[:cut], line + b"\n" + chance.choice(lines)]
    choices += [line[:cut] + chance.choice(ODD_BYTES) + line[cut:] for _ in range(3)]
    for word in chance.choices(words, k=4) + words[-1:] * 6 if words else []:
        choices.append(line[: word.start()] + chance.choice(ODD_VALUES).encode() + line[word.end() :])
    lines[at] = chance.choice(choices)
    return b"\n".join(lines)


def check_mangled(source, rounds, seed=0):
    chance, compiled = random.Random(seed), 0
    for _ in range(rounds):
        mangled = source
        for file in chance.choices(sorted(source.files), k=chance.randint(1, 2)):
            mangled = mangled.with_file(file, mangle(mangled.files[file], chance))
        report = check(mangled)
        compiled += report.universe is not None
        assert (report.universe is None) == any(problem.severity == "error" for problem in report.diagnostics)
        for problem in report.diagnostics:
            assert problem.hint in str(problem) or not problem.hint.isprintable()
            assert problem.line >= 1
            assert 1 <= problem.column <= len(problem.excerpt) + 1
    assert 0 < compiled < rounds


@pytest.mark.parametrize("name", bundled_names())
def test_a_mangled_bundled_universe_never_gives_a_traceback(name):
    check_mangled(read_pack(name), rounds=max(60, 400 // len(bundled_names())))


@pytest.mark.parametrize("name", ["test", "L1_continuous_2D", "aspatial_test"])
def test_a_mangled_townlet_pack_never_gives_a_traceback(townlet, name):
    check_mangled(read_pack(townlet / "configs" / name), rounds=60)


def keys_in(data, path):
    members = data.items() if isinstance(data, dict) else enumerate(data) if isinstance(data, list | tuple) else []
    for key, member in members:
        yield f"{path}.{key}"
        yield from keys_in(member, f"{path}.{key}")


def set_at_random(source, rounds, seed=0):
    chance, refused = random.Random(seed), 0
    keys = [key for stem, file in vars(load(source).pack).items() for key in keys_in(file.model_dump(), stem)]
    for _ in range(rounds):
        overrides = [
            f"{key}{chance.choice(['', '', '', '.0'])}={chance.choice(ODD_VALUES)}" for key in chance.sample(keys, 2)
        ]
        try:
            load(source, overrides[: chance.randint(1, 2)])
        except WorldloomError:
            refused += 1
    assert 0 < refused < rounds


def test_any_value_set_at_any_key_never_gives_a_traceback():
    set_at_random(read_pack("village"), rounds=250)
