"""Offers as a further phrase table, since Moses takes no options of a sentence's own."""

from collections.abc import Mapping, Sequence

import numpy as np

from ldpt.decode.decoder import Decoder
from ldpt.decode.features.word_classes import read_classes
from ldpt.decode.sentence import Offer, Sentence
from ldpt.exporters.ini_edits import with_feature_line
from ldpt.moses.ini import Ini
from ldpt.moses.paths import locate
from ldpt.runtime.files import gzip_member

_LOG_RANGE = 60  # of a score that a float holds, and that Moses does not floor


def with_offers_table(
    ini: Ini, name: str, offers: Mapping[str, Sequence[Offer]], threads: int = 1
) -> Ini:
    """Write a table beside the ini of an export, and return the ini with it as an alternative.

    `offers` has those of each source phrase, all starting at word 0. The table's one score is the
    whole of what an offer gets from the other tables and its bonus. Words that have no class are
    added to the export's table of classes, or else Moses would drop their pairs.
    """
    sentences = [Sentence(source.split(" "), offers=own) for source, own in offers.items()]
    if not (pairs := [(source, offer) for source, own in offers.items() for offer in own]):
        return ini
    scores, unit = Decoder(ini, sentences, stack=1, threads=threads).offer_scores()
    # The least weight that will do, since all bonuses are measured by the sum of the weights.
    share = max(float(np.abs(scores).max()), 1) / _LOG_RANGE
    lines = sorted(
        f"{source} ||| {' '.join(offer.words)} ||| {value:.6g} ||| {offer.alignment}\n".encode()
        for (source, offer), value in zip(pairs, np.exp(scores / share).tolist(), strict=True)
    )
    while name in {feature.name for feature in ini.features}:
        name += "1"
    file = f"phrase-table.{name.lower()}.gz"
    ini.path.with_name(file).write_bytes(gzip_member(b"".join(lines)))
    words = {word for _, offer in pairs for word in offer.words}
    for classes in map(locate, ini.of_type("Generation")):
        new = sorted(words.difference(read_classes(classes)["word"].to_list()))
        added = "".join(f"{word} <unk> 1\n" for word in new).encode()
        with classes.open("ab") as sink:
            sink.write(gzip_member(added) if classes.suffix == ".gz" else added)
    options = f"name={name} num-features=1 path={file} input-factor=0 output-factor=0"
    return with_feature_line(ini, f"PhraseDictionaryMemory {options}").with_weights(
        {name: [unit * share]}
    )
