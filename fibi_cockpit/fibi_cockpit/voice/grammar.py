"""The sentences that the blimp knows, as hassil reads them from `sentences.yaml`."""

from __future__ import annotations

import functools
import re
from pathlib import Path

import hassil
import yaml

NUMBER_SLOT = "amount"
TEXT_SLOT = "name"

_TREE = yaml.safe_load(Path(__file__).with_name("sentences.yaml").read_bytes())

SKIP_WORDS: list[str] = _TREE.pop("skip_words")
"""They are kept out of `INTENTS`, because a picture's name may hold them."""
INTENTS = hassil.Intents.from_dict(_TREE)
EXAMPLES: list[str] = [
    example
    for intent in INTENTS.intents.values()
    for data in intent.data
    for example in (data.metadata or {}).get("examples", ())
]


def spell_out(template: hassil.Expression) -> list[str]:
    """Return every text that a template stands for, with each slot left as `{slot}`."""
    texts = hassil.sample_expression(template, {}, INTENTS.expansion_rules, expand_lists=False)
    return list(dict.fromkeys(" ".join(text.lower().split()) for text in texts))


@functools.cache
def samples() -> dict[str, list[str]]:
    """Return each intent's sentences, spelled out."""
    return {
        name: [
            text
            for data in intent.data
            for sentence in data.sentences
            for text in spell_out(sentence.expression)
        ]
        for name, intent in INTENTS.intents.items()
    }


@functools.cache
def slot_values() -> dict[str, dict[str, str]]:
    """Return, for each slot that has a list, the value that each wording stands for."""
    return {
        slot: {text: each.value_out for each in kind.values for text in spell_out(each.text_in)}
        for slot, kind in INTENTS.slot_lists.items()
        if isinstance(kind, hassil.TextSlotList)
    }


@functools.cache
def vocabulary() -> frozenset[str]:
    """Return every word that has a place in some sentence."""
    texts = [*SKIP_WORDS]
    for wordings in (*samples().values(), *slot_values().values()):
        texts += wordings
    return frozenset(re.findall(r"[a-z']+", re.sub(r"\{\w+\}", "", " ".join(texts).lower())))
