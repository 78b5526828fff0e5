"""What can be asked. Alexa's interaction model is also the grammar of the command box."""

from __future__ import annotations

import functools
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

MODEL_FILE = Path(__file__).with_name("interaction_model.json")
UNKNOWN = "AMAZON.FallbackIntent"

_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_BUILT_IN = {"AMAZON.SearchQuery": ".+", "AMAZON.NUMBER": rf"\d*[.,]?\d+|{'|'.join(_NUMBERS)}"}


class Intent(NamedTuple):
    name: str
    slots: Mapping[str, str]
    """A word from one of the model's lists is replaced by its id, and by "" if it is in none."""

    @classmethod
    def heard(cls, name: str, slots: Mapping[str, str | None]) -> Intent:
        kinds, tidy = _slot_types().get(name, {}), {}
        for slot, words in slots.items():
            if words and (ids := _ids().get(kinds.get(slot, ""))):
                tidy[slot] = ids.get(words.lower(), "")
            elif words:
                counted = kinds.get(slot) == "AMAZON.NUMBER" and words.lower() in _NUMBERS
                tidy[slot] = str(_NUMBERS.index(words.lower()) + 1) if counted else words
        return cls(name, tidy)

    @classmethod
    def typed(cls, text: str) -> Intent:
        text = " ".join(text.split())
        for name, pattern in _patterns():
            if match := pattern.fullmatch(text):
                return cls.heard(name, match.groupdict())
        return cls(UNKNOWN, {})


@functools.cache
def _model() -> Any:
    return json.loads(MODEL_FILE.read_bytes())["interactionModel"]["languageModel"]


@functools.cache
def _ids() -> dict[str, dict[str, str]]:
    return {
        kind["name"]: {
            words: value["id"]
            for value in kind["values"]
            for words in (value["name"]["value"], *value["name"]["synonyms"])
        }
        for kind in _model()["types"]
    }


@functools.cache
def _slot_types() -> dict[str, dict[str, str]]:
    return {
        intent["name"]: {slot["name"]: slot["type"] for slot in intent.get("slots", ())}
        for intent in _model()["intents"]
    }


@functools.cache
def _patterns() -> list[tuple[str, re.Pattern[str]]]:
    choices = _BUILT_IN | {kind: "|".join(ids) for kind, ids in _ids().items()}
    patterns = []
    for intent in _model()["intents"]:
        groups = {
            slot: f"(?P<{slot}>{choices[kind]})"
            for slot, kind in _slot_types()[intent["name"]].items()
        }
        for sample in intent["samples"]:
            words = sample.replace("{amount} ", "{amount} ?").format(**groups)
            pattern = re.compile(f"(?:please )?{words}(?:,? please)?[.!?]?", re.IGNORECASE)
            patterns.append((intent["name"], pattern))
    return patterns
