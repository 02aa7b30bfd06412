"""Letter case: taking it from a model's text, and learning how to give it back."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

import regex

CAPITALISE_NOUNS = ("de", "lb")
MAX_CAPITALS = 10_000  # of a side, for truecasing; the list travels in one line of a moses.ini
MAX_USUAL_FORMS = 30_000  # of the target side, for restoring case; German needs its nouns

OPENING = r"(?:(?:[(¿¡«“‘„\"'\[]|&quot;|&apos;|&#91;) +)*"  # tokens before a sentence's first word
_FIRST_WORD = re.compile(rf"((?:^ *| [.:?!] +){OPENING})(\S+)", re.MULTILINE)
_TURKIC = ("tr", "az", "crh")  # which have a dotted and a dotless i, each in both cases
_TITLE_WEIGHT = 0.1
# A word whose capital may only start a sentence, a quoted label or a column: no word precedes it.
_STARTING = regex.compile(r"(?<![\p{L}\p{M}]['’]? |\S)\p{Lu}[\p{Ll}\p{M}'’-]*+(?!\S)")
_STARTING_WEIGHT = 0.1


def lower(text: str, language: str) -> str:
    """The text in lower case, by the rules of its language."""
    return (text.replace("I", "ı").replace("İ", "i") if language in _TURKIC else text).lower()


def upper(text: str, language: str) -> str:
    """The text in upper case, by the rules of its language."""
    return (text.replace("i", "İ") if language in _TURKIC else text).upper()


def capitalised(word: str, language: str) -> str:
    """The word as it starts a sentence. One with a capital inside, such as iPad, stays as it is."""
    if any(map(str.isupper, word.partition(" ")[0].partition("-")[0])):
        return word
    if language in _TURKIC or (language == "nl" and word.startswith("ij")):
        count = 1 + (language == "nl")
        return upper(word[:count], language) + word[count:]
    return word[:1].title() + word[1:]


def has_inner_capital(word: str) -> bool:
    """Whether a word has a capital that neither a sentence nor a title explains: HTML, iPad."""
    first, *others = word.split("-")
    return any(map(str.isupper, first[1:] + "".join(part[1:] for part in others)))


def is_title(words: Iterable[str]) -> bool:
    """Whether no long word starts in lower case, as in an English title or menu."""
    return not any(len(word) > 4 and word[0].islower() for word in words)


def truecased(text: str, capitals: Mapping[str, str], language: str) -> str:
    """Lines of tokens in which each sentence's first word has its usual form."""

    def usual(match: re.Match[str]) -> str:
        word = lower(match[2], language)
        return match[1] + capitals.get(word, word)

    return _FIRST_WORD.sub(usual, text)


def learn_capitals(texts: Iterable[str]) -> str:
    """The commonest words that mostly have a capital inside a sentence of tokenised text."""
    forms: Counter[str] = Counter()
    for text in texts:
        forms.update(_FIRST_WORD.sub(" ", text).split())
    usual: dict[str, str] = {}
    for form, _ in forms.most_common():
        usual.setdefault(form.lower(), form)
    return " ".join([form for word, form in usual.items() if form != word][:MAX_CAPITALS])


def learn_usual_forms(texts: Iterable[str], language: str) -> list[str]:
    """The commonest words that are usually written with capitals, from lines of cased tokens.

    A capital is evidence only after another word, and in a title it is little. A word that mostly
    starts sentences, as a verb of labels does, is rather no name.
    """
    counts: defaultdict[str, defaultdict[str, float]] = defaultdict(lambda: defaultdict(float))
    for text in texts:
        if language in CAPITALISE_NOUNS:
            inner = _FIRST_WORD.sub(lambda m: f" {m[2]}" if has_inner_capital(m[2]) else " ", text)
        else:
            inner = _STARTING.sub("", text)
            for form, count in Counter(_STARTING.findall(text)).items():
                counts[word := lower(form, language)][word] += _STARTING_WEIGHT * count
        lines: tuple[list[str], list[str]] = [], []
        for line in inner.split("\n"):
            words = line.split()
            lines[is_title(words)].extend(words)
        for words, weight in zip(lines, (1.0, _TITLE_WEIGHT), strict=True):
            for form, count in Counter(words).items():
                counts[lower(form, language)][form] += weight * count
    best = ((word, max(forms, key=forms.__getitem__), forms) for word, forms in counts.items())
    ranked = sorted((-forms[form], form) for word, form, forms in best if form != word)
    return [form for _, form in ranked[:MAX_USUAL_FORMS]]
