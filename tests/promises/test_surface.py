import ast
import re

import pytest

from promises.surface import MANUAL, PIN, RELEASED, ROOT, facts

REMOVAL = (
    "Programs rely on these. A removal needs an upgrade step in CHANGELOG.md: a row of its table of breaks that begins "
    "with the name in backticks, as surface.txt has it, and gives any parameter or option in backticks too. Then "
    "delete the lines from surface.txt"
)
NOT_OURS = (
    "Linear addWidget agents aim architecture best block button clamp clicked continuous copy critic discrete "
    "drive_as_code editor encoder encoders get gym head id info items kind kinds layout learners log losses mode "
    "outcome prioritized ragdoll recurrent reshape setEnabled shared_layers square stack state_dict sum tensor type "
    "validate x"
)
"""Words that are also members somewhere in Worldloom, but in the manual are a library's, a sample's own or YAML."""


def lines(file):
    return set(file.read_text(encoding="utf-8").splitlines())


def unexplained(released, pinned, changelog):
    """Return the released facts that are no longer pinned, and that have no row with an upgrade step."""
    rows = re.findall(r"(?m)^\| `([^`]+)`([^|]*)\| *[^| ][^|]*\|$", changelog)

    def has_row(fact):
        title, _, detail = fact.partition(": ")
        needed = f"`{detail.split()[0]}`" if title in pinned else ""
        return any(name == title and needed in rest for name, rest in rows)

    return {fact for fact in released - pinned if not has_row(fact)}


def test_the_public_surface_only_grows_and_all_of_it_is_pinned():
    pinned, present = lines(PIN), set(facts())
    assert not pinned - present, REMOVAL
    assert not present - pinned, "run tests/promises/surface.py to promise these"


def test_what_the_release_pinned_is_still_pinned_or_has_an_upgrade_step():
    assert not unexplained(lines(RELEASED), lines(PIN), (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")), REMOVAL


@pytest.mark.parametrize(
    ("kept", "row", "is_explained"),
    [
        ((), "| `Run.open` is gone. | Use `load`. |", True),
        ((), "| `Run.open` is gone. | |", False),
        ((), "| `Run.opened` is gone. | Use `Run.open`. |", False),
        ((), "- `Run.open` is faster.", False),
        (("Run.open",), "| `Run.open` no longer takes `path`. | Pass `folder`. |", True),
        (("Run.open",), "| `Run.open` refuses links. | Pass another `path`. |", False),
    ],
)
def test_only_a_row_that_names_a_removal_and_gives_a_step_excuses_it(kept, row, is_explained):
    assert (not unexplained({"Run.open", "Run.open: path at 0"}, set(kept), row)) == is_explained


def shown_words():
    """Yield each member that the manual's samples use or override, and each word in code of its pages on Python."""
    for page in MANUAL.rglob("*.md"):
        text = page.read_text(encoding="utf-8")
        for sample in re.findall(r"(?ms)^```python\n(.*?)^```", text):
            yield from (node.attr for node in ast.walk(ast.parse(sample)) if isinstance(node, ast.Attribute))
            yield from re.findall(r"(?m)^    (?:def )?(\w+)(?:\(self|: | = )", sample)
        for span in re.findall(r"`([^`\n]+)`", re.sub(r"(?ms)^```.*?^```", "", text)):
            if page.stem in ("python", "extending") or re.match(r"(worldloom|[Pp]olicy)\.", span):
                yield from re.findall(r"\w+", span)


def test_every_member_that_the_manual_shows_is_pinned():
    source = "".join(file.read_text("utf-8") for top in ("core", "studio") for file in (ROOT / top).rglob("*.py"))
    defined = set(re.findall(r"(?m)(?:def |^class |self\.|^    (?=\w+(?::| = )))([A-Za-z]\w*)", source))
    pinned = set(re.findall(r"\w+", " ".join(line for line in lines(PIN) if not line.startswith("worldloom "))))
    unpinned = (set(shown_words()) & defined) - pinned - set(NOT_OURS.split())
    assert not unpinned, "add these to MEMBERS in tests/promises/surface.py, or to NOT_OURS here"
