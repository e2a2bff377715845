"""Which sections of a pack have a form to themselves, and what they are called.

A page is a file, a section or entry directly in a file, or one directly in such a section. What lies deeper is shown
within its page.
"""

from dataclasses import dataclass

from pydantic.alias_generators import to_snake

from worldloom.universe.findings import PackPath
from worldloom.universe.schema.base import Section
from worldloom.universe.schema.introspection import section_help
from worldloom_studio.models.forms.context import FormContext
from worldloom_studio.models.forms.field_types import PackNode, nodes_along
from worldloom_studio.models.forms.rows import key_label

_NAME_KEYS = ("name", "cue_id", "label", "source_variable", "id")
_NOUNS_WITHOUT_INTRO = ("affordance", "meter")
"""Their forms need the room more than they need an introduction."""


@dataclass(frozen=True)
class InspectorPage:
    """The page that the Inspector shows. By default, the list of files."""

    path: PackPath = ()
    title: str = "Inspector"
    noun: str = ""
    description: str = "Select something in an editor, the outline or the text to change it here. Or open a file:"
    parent: PackPath = ()
    """The path of the parent page."""


def holds_pages(section: PackPath) -> bool:
    """Whether the sections directly inside this one are pages of their own."""
    return len(section) <= 2


def page_for(context: FormContext, selection: PackPath) -> InspectorPage:
    pages: list[PackNode] = []
    for node in nodes_along(context.pack, selection):
        if isinstance(node.value, Section) and (not pages or holds_pages(pages[-1].path)):
            pages.append(node)
    if not pages:
        return InspectorPage()
    page, title = pages[-1], section_title(pages[-1], context)
    noun = "file" if len(pages) == 1 else _section_noun(page, context)
    description = "" if noun in _NOUNS_WITHOUT_INTRO else section_help(type(page.value)).replace("`", "")
    parent = pages[-2].path if pages[1:] else ()
    return InspectorPage(page.path, title, "" if noun in title.lower() else noun, description, parent)


def section_title(node: PackNode, context: FormContext) -> str:
    section, key = node.value, node.path[-1]
    if isinstance(key, str):
        return key if context.noun(node.path) else key_label(key)
    values = dict(section)
    if {"meter", "operator", "value"} <= values.keys():
        return f"{section.meter} {section.operator} {section.value:g}"
    if {"source", "target"} <= values.keys():
        return f"{section.source} → {section.target}"
    if name := next((values[key] for key in _NAME_KEYS if isinstance(values.get(key), str)), None):
        return name
    return (
        key_label(section.type) if node.field_type.variants else f"{key_label(_section_noun(node, context))} {key + 1}"
    )


def _section_noun(node: PackNode, context: FormContext) -> str:
    """Return the noun for a kind of section, such as "meter"."""
    if node.field_type.variants:
        return str(node.path[-2])
    return context.noun(node.path) or to_snake(type(node.value).__name__).replace("_", " ")
