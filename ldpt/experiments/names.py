"""The systems and metrics of experiments, by name. Light, so that `--help` can import it."""

from typing import Any

METRICS = ("bleu", "chrf", "ter")
TOKENISERS = ("13a", "none", "intl", "char", "zh", "ja-mecab", "ko-mecab")  # sacrebleu's, offline
RESAMPLES = 1000  # of a bootstrap
MAX_RUNS = 100

_NOTHING_ADAPTED: dict[str, Any] = {
    "scores": "replace",
    "adapt_phrases": False,
    "adapt_lexical": False,
    "adapt_reordering": False,
}

PLAIN = ("in-domain", "mix", "unsmoothed")  # as Moses trains them; the others get our features
COUNTED = (*PLAIN, "concatenation", "moore-lewis")
COMBINED = {
    "interpolation": "linear",
    "instance-weighting": "instance-weighting",
    "fill-up": "fill-up",
}

# The keywords of `adapt`. The second group keeps the language models of the concatenation.
ADAPTED: dict[str, dict[str, Any]] = {
    "ours": {},
    "ours-best": {"preset": "best"},
    "ours-replace": {"scores": "replace"},
    "ours-add": {"scores": "add"},
}
ADAPTED_TABLES: dict[str, dict[str, Any]] = {
    "paper": {"preset": "paper"},
    "ours-tables": {"scores": "replace"},
    "ours-phrases": _NOTHING_ADAPTED | {"adapt_phrases": True},
    "ours-lexical": _NOTHING_ADAPTED | {"adapt_lexical": True},
    "ours-reordering": _NOTHING_ADAPTED | {"adapt_reordering": True},
}

SYSTEMS = (*COUNTED, *COMBINED, *ADAPTED, *ADAPTED_TABLES)
USUAL_SYSTEMS = ("concatenation", *COMBINED, "moore-lewis", "ours")
BEST = "best"  # after a +, it gives a peer what `adapt --preset best` adds
PRESETS = ("default", "best")
JOINT_MODELS = ("in", "out", "all", "ndam-1", "ndam-2", "linear", "fine-tuning", "nfm-1", "nfm-2")


def with_best_features(system: str) -> str:
    """The system with all that `adapt --preset best` adds. `unsmoothed` stays the plain Moses."""
    tables, *added = system.split("+")
    if tables in ("ours", "ours-best"):
        return "+".join(["ours-best", *added])
    if tables == "unsmoothed" or tables not in SYSTEMS or BEST in added:
        return system
    return "+".join([tables, BEST, *added])
