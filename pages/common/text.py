"""Users' text inside Markdown: labels, captions, messages, metrics, tabs and radio options."""

import re

import streamlit as st

from perturb_core.errors import InputError

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Streamlit makes links, emoji and arrows of these even when they are escaped.
_BEYOND_ESCAPING = re.compile(r"://|www\.|@|:\S+:|--|->|<-|[<>~]=", re.IGNORECASE)


def literal(text: object) -> str:
    """Markdown that shows `text` as it is, on one line: a name, or a whole sentence with names in it."""
    return " ".join(_literal_word(word) for word in str(text).split())


def show_input_error(error: Exception) -> bool:
    if isinstance(error, InputError):
        st.error(literal(error))
    return isinstance(error, InputError)


def _literal_word(word: str) -> str:
    if not _BEYOND_ESCAPING.search(word):
        return _PUNCTUATION.sub(r"\\\g<0>", word)
    fence = "`" * (max(map(len, re.findall("`+", word)), default=0) + 1)
    # This prefix is rewritten before the Markdown is parsed, so an invisible joiner breaks it up.
    word = word.replace(":material/", ":\u2060material/")
    return f"{fence} {word} {fence}"
