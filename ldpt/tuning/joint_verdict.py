"""Whether a joint model pays for the time that it takes in decoding."""

from typing import Any

_LEAST_GAIN = 0.1  # in BLEU on the held-out text


def joint_verdict(
    joint: dict[str, Any], tuned: dict[str, Any], plain: dict[str, Any]
) -> dict[str, Any]:
    """Further entries for a joint model's summary, from those of tuning with and without it."""
    gain = round(tuned["scores"]["tuned"]["bleu"] - plain["scores"]["tuned"]["bleu"], 2)
    return {"dev_bleu_gain": {joint["method"]: gain}, "is_used": gain >= _LEAST_GAIN}


def verdict_line(joint: dict[str, Any]) -> str:
    """A joint model's summary, for people."""
    if not (gains := joint.get("dev_bleu_gain")):
        return "What the joint model adds could not be measured. It is in the system."
    line = f"The joint model adds {gains[joint['method']]:+.2f} BLEU on the held-out text"
    if joint.get("is_used", True):
        return f"{line}, and is in the system."
    return f"{line}, which is too little: it is left out of the system."
