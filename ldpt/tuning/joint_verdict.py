"""Whether a joint model pays for the time that it takes in decoding."""

from typing import Any

_BACK = "To use it anyway: ldpt ini MODEL --nnjm MODEL/nplm"


def joint_verdict(
    joint: dict[str, Any], tuned: dict[str, Any], plain: dict[str, Any]
) -> dict[str, Any]:
    """Further entries for a joint model's summary, from those of tuning with and without it."""
    gain = round(tuned["scores"]["tuned"]["bleu"] - plain["scores"]["tuned"]["bleu"], 2)
    return {"dev_bleu_gain": {joint["method"]: gain}, "is_used": gain > 0}


def verdict_line(joint: dict[str, Any]) -> str:
    """A joint model's summary, for people."""
    if not (gains := joint["dev_bleu_gain"]):
        cause = joint.get("skipped", "it has no language model")
        return f"The joint model is in the system. What it adds could not be measured, as {cause}."
    line = f"The joint model adds {gains[joint['method']]:+.2f} BLEU on the held-out text"
    if joint["is_used"]:
        return f"{line}, and is in the system."
    return f"{line}, so it is left out of the system. {_BACK}"
