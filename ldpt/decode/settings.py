"""The defaults and limits of decoding and tuning. Light, so that `--help` can import it."""

from ldpt.runtime.errors import SettingsError

STACK = 200
TUNING_STACK = 50  # for a new model: the weights come out as with 200, in a third of the time
ROUNDS, MAX_ROUNDS = 10, 100
TUNING_LIST = 100  # translations of each sentence in each round
MAX_STACK = MAX_LIST = 10_000
MAX_SENTENCE_WORDS = 1000


def check_range(option: str, value: int, low: int, high: int) -> None:
    if not low <= value <= high:
        raise SettingsError(f"{option} must be from {low} to {high:,}, not {value}")
