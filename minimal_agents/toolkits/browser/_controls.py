"""What a page offers: its links, buttons and fields, by the names that a screen reader would say.

A model points at a control by name, and not by a number or a CSS selector, so that a person who is asked to
approve the call can tell what it does.
"""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from playwright.async_api import Locator, Page

from minimal_agents import ToolError

_FIELDS = "textbox searchbox spinbutton combobox listbox slider".split()
_CLICKABLE = "link button checkbox radio switch tab option menuitem menuitemcheckbox menuitemradio".split()
_LONGEST_NAME = 100
_MOST_OPTIONS = 30


@dataclass
class Control:
    role: str
    name: str
    state: dict[str, Any]  # value, options, checked, disabled and nth, where they apply
    locator: Locator

    @property
    def is_field(self) -> bool:
        return self.role in _FIELDS

    def as_data(self) -> dict[str, Any]:
        return {"role": self.role, "name": self.name, **self.state}

    def __str__(self) -> str:
        return f"{self.role} {quoted(self.name)}" + (" (disabled)" if self.state.get("disabled") else "")


async def controls_of(page: Page) -> list[Control]:
    """The visible controls, frames included, in the page's order."""
    tree = await page.locator(":root").aria_snapshot_json(mode="ai")
    controls = [_control(page, node) for node in _walk(tree) if _is_control(node)]
    totals = Counter(map(_identity, controls))
    seen: Counter[tuple[bool, str]] = Counter()
    for control in controls:
        seen[_identity(control)] += 1
        if totals[_identity(control)] > 1:
            control.state["nth"] = seen[_identity(control)]
    return controls


def choose(controls: list[Control], name: str, nth: int | None, *, field: bool) -> Control:
    """The one control of this name. It never guesses: a click on the wrong button cannot be taken back."""
    named = [control for control in controls if plain(control.name) == plain(name)]
    matches = [control for control in named if control.is_field == field] or ([] if field else named)
    if not matches:
        raise ToolError(f"There is no {'field' if field else 'link or button'} named {quoted(name)}.")
    if (nth is None and len(matches) > 1) or (nth is not None and not 1 <= nth <= len(matches)):
        raise ToolError(f"{len(matches)} control(s) have that name. Give nth, from 1 to {len(matches)}.")
    control = matches[(nth or 1) - 1]
    if control.state.get("disabled"):
        raise ToolError("It is disabled. Another step may have to come first.")
    return control


def choose_option(options: list[tuple[str, bool]], text: str) -> int:
    """Its place among a list's (label, is disabled). A long label may be whole, or cut as `find` gave it."""
    for index, (label, is_disabled) in enumerate(options):
        if plain(text) in (plain(label), plain(_short(label))):
            if is_disabled:
                raise ToolError("That option is disabled.")
            return index
    labels = ", ".join(quoted(_short(label)) for label, _ in options[:_MOST_OPTIONS])
    raise ToolError(f"That is not one of its options: {labels}.")


def plain(text: str) -> str:
    """For comparing: case and spacing do not count."""
    return " ".join(text.split()).casefold()


def quoted(text: str) -> str:
    return json.dumps(text if len(text) <= 200 else f"{text[:200]}...", ensure_ascii=False)


def _identity(control: Control) -> tuple[bool, str]:
    return control.is_field, plain(control.name)


def _walk(nodes: list[Any]) -> Iterator[dict[str, Any]]:
    for node in nodes:
        yield node if isinstance(node, dict) else {"role": "text", "text": node}
        if isinstance(node, dict):
            yield from _walk(node.get("children", []))


def _is_control(node: dict[str, Any]) -> bool:
    return "ref" in node and (node["role"] in _FIELDS + _CLICKABLE or node.get("cursor") == "pointer")


def _control(page: Page, node: dict[str, Any]) -> Control:
    role = node["role"] if node["role"] in _FIELDS + _CLICKABLE else "clickable"
    state = {key: node[key] for key in ("checked", "disabled") if node.get(key)}
    if role in _FIELDS:
        name = node.get("name") or node.get("placeholder", "")
        options = [each for each in _walk(node.get("children", [])) if each["role"] == "option"]
        chosen = [option.get("name", "") for option in options if option.get("selected")]
        if value := node.get("text") or ", ".join(chosen):
            state["value"] = _short(value)
        if options:
            state["options"] = [_short(option.get("name", "")) for option in options[:_MOST_OPTIONS]]
    else:  # Playwright leaves out a name that only repeats the text inside
        name = node.get("name") or " ".join(
            each.get("name") or each.get("text", "") for each in _walk([node])
        )
    return Control(role, _short(name), state, page.locator(f"aria-ref={node['ref']}"))


def _short(text: str) -> str:
    return " ".join(text.split())[:_LONGEST_NAME].rstrip()
