"""Feeds damaged files to the parsers. `python tests/fuzzing.py FOLDER ROUNDS [SEED]` prints JSON.

It runs as a process of its own, so that a crash or an endless loop in a kernel is seen too.
"""

import contextlib
import gzip
import json
import logging
import os
import random
import re
import resource
import sys
import time
import traceback
from collections import Counter
from functools import partial
from pathlib import Path

import corpus_files as forms
import numpy as np
import polars as pl
import psutil

import ldpt
from ldpt.corpus.options import CorpusOptions
from ldpt.decode.feature_vector import Features
from ldpt.lm.query import SPECIAL_WORDS, load_language_models, score_phrases
from ldpt.moses.ini import Ini
from ldpt.moses.system import find_system
from ldpt.nnjm import nplm
from ldpt.runtime.jobs import start_job
from ldpt.runtime.resources import Resources
from ldpt.store.user_lm import users_model
from ldpt.tables.text.parsing import TableReader, read_word_table
from ldpt.text.preprocessor import Preprocessor

CPU_SECONDS_EACH = 10  # the process is killed past this; a usual input takes a few milliseconds
PIECES = [
    *b"0 -1 nan inf 1e999 1e-999 65535 65536 4294967296 999999999".split(),
    *b"- . e = # [ ] [x] | |||".split(),
    *b'" \\ { } {{ null true & < > \\end\\ \\data\\ [feature] [weight] \xff \xc3'.split(),
    b"",
    b" ",
    b"\t",
    b"\n",
    b"\r",
    b"\0",
    b"\f",
    b"9" * 5000,
    *(c.encode() for c in "²٣\xa0\ufeff"),
]

TABLE = """\
a ||| x ||| 0.5 1e-05 0.25 1 ||| 0-0 ||| 2 4 1 ||| |||
a b ||| y x ||| 1 0.5 1 0.5 ||| 1-0 0-1 ||| 1 1 1 ||| sparse 1 ||| {{Key value}}
ñ ||| x ||| 0.5 0.5 1 1 ||| 0-0 ||| 2 1
"""
ARPA = """\\data\\\nngram 1=5\nngram 2=2\nngram 3=1\n
\\1-grams:\n-2\t<unk>\n-99\t<s>\t-0.5\n-1\t</s>\n-0.7\ta\t-0.3\n-0.9\tb\t-0.2\n
\\2-grams:\n-0.1\t<s> a\t-0.4\n-0.6\ta b\t0\n\n\\3-grams:\n-0.01\t<s> a b\n\n\\end\\\n"""
INI = """\
# ldpt preprocessing: {"source": "es", "target": "en", "tokenise": false, "escape": true, \
"case": "true", "capitals": {"source": "Ana", "target": "I"}}
[mapping]\n0 T 0\n[distortion-limit]\n6
[feature]\nWordPenalty\nPhraseDictionaryMemory name=TM num-features=4 path=table table-limit=20
LexicalReordering num-features=2 type=wbe-monotonicity-backward-fe path=order
KENLM name=LM path=lm order=3
[weight]\nWordPenalty0= -1\nTM= 0.2 0.2 0.2 0.2\nLexicalReordering0= 0.3 0.3\nLM= 0.5
"""
LEGACY_INI = """\
[ttable-file]\n0 0 0 4 table\n[ttable-limit]\n20\n[lmodel-file]\n8 0 3 lm
[distortion-file]\n0-0 wbe-monotonicity-backward-fe 2 order
[weight-d]\n0.3\n0.3\n0.3\n[weight-t]\n0.2\n0.2\n0.2\n0.2\n[weight-l]\n0.5\n[weight-w]\n-1
"""


def damaged(sample, chance):
    """The sample after one to three changes, each to a byte, a token or a line."""
    for _ in range(chance.choice((1, 1, 2, 3))):
        unit = chance.choice((rb"(?s).", rb"[\w.]+|\W", rb"[\w.]+|\W", rb".*\n?"))
        parts = re.findall(unit, sample) or [b""]
        at, piece = chance.randrange(len(parts)), chance.choice(PIECES)
        match chance.randrange(10):
            case 0:
                del parts[at:]
            case 1:
                del parts[at]
            case 2:
                parts[at] *= chance.choice((2, 3, 1 + 20_000 // (len(parts[at]) + 1)))
            case 3:
                parts[at] = chance.choice((chance.choice(parts), chance.randbytes(1)))
            case 4 | 5:
                parts[at] += piece
            case _:
                parts[at] = piece
        sample = b"".join(parts)
    return sample


def read_corpus(corpus, _file):
    with start_job("scratch", Resources.of(1)) as job:
        bitext = forms.read(job, corpus, links=corpus.name == "linked").bitext
        for k, side in enumerate((bitext.source, bitext.target)):
            lengths = np.repeat(np.diff(side.offsets), np.diff(bitext.alignment_offsets))
            assert (bitext.alignment_points[:, k] < lengths).all()


def read_table(file):
    ldpt.check(file, threads=1)
    reader = TableReader(file)
    assert np.isfinite(pl.concat(reader.frames()).select(reader.form.scores).to_numpy()).all()


def read_words(file):
    for frame in read_word_table(file, ("target", "source", "p")):
        assert frame["p"].is_finite().all()


def read_ini(file):
    ldpt.check(file, threads=1)
    ini = Ini.read(file)
    with contextlib.suppress(ldpt.LdptError):
        assert np.isfinite(Features(ini).weights).all()
    with contextlib.suppress(ldpt.LdptError):
        assert find_system(file).files
    ini.with_absolute_paths().integer("distortion-limit", 6)
    CorpusOptions().following(ini.preprocessing)
    for side in ("source", "target"):
        Preprocessor(ini.preprocessing, side).tokenise("A b")


def read_arpa(file):
    with contextlib.suppress(ldpt.LdptError):
        users_model(file)
    models = load_language_models([file], pl.Series([*SPECIAL_WORDS, "a", "b", "c"]))
    words = np.array([1, 3, 4, 5, 3, 2], np.int32)
    assert np.isfinite(score_phrases(models, words, np.array([0, len(words)]))).all()


def read_nplm(_file):
    weights, source, target = nplm.Files.find(".").read()
    assert len(source) + len(target) <= len(weights.embeddings)
    assert np.isfinite(weights.output).all()


def write_nplm():
    ones = partial(np.ones, dtype=np.float32)
    weights = nplm.Weights(
        embeddings=ones((4, 1)),
        layers=((ones((2, 4)), ones(2)), (ones((2, 2)), ones(2))),
        output=ones((2, 2)),
        output_bias=ones(2),
        activation="rectifier",
    )
    files = nplm.Files(
        path=Path(nplm.MODEL_FILE),
        source_vocab=Path(nplm.SOURCE_FILE),
        target_vocab=Path(nplm.TARGET_FILE),
        order=2,
        source_window=1,
    )
    nplm.write(files, weights, ["<unk>", "a"], ["<unk>", "x"])


def parsers():
    """Write a sound file of each kind in the working folder, and give its reader."""
    here = Path()
    texts = {
        "table": (TABLE, read_table),
        "table.gz": (gzip.compress(TABLE.encode(), mtime=0), read_table),
        "order": ("a ||| x ||| 0.5 0.5\n", read_table),
        "lex": ("x a 0.5\nNULL b 1e-3\n", read_words),
        "lm": (ARPA, read_arpa),
        "moses.ini": (INI, read_ini),
        "legacy.ini": (LEGACY_INI, read_ini),
    }
    readers = {forms.save(here / name, text): reader for name, (text, reader) in texts.items()}
    write_nplm()
    readers |= {here / name: read_nplm for name in (nplm.MODEL_FILE, nplm.DESCRIPTION_FILE)}
    linked = forms.stem(here, [(*pair, "0-0 2-1 1-2") for pair in forms.PAIRS], "linked")
    readers[here / "linked.align"] = partial(read_corpus, linked)
    for form in (*forms.TEXT_FORMS[1:], forms.mo, forms.parquet):
        file = form(here, forms.PAIRS)
        readers[file] = partial(read_corpus, file)
    return readers


def outcome(reader, file):
    resource.setrlimit(resource.RLIMIT_CPU, (int(time.process_time()) + CPU_SECONDS_EACH, -1))
    try:
        reader(file)
    except ldpt.LdptError as error:
        is_clear = error.cause and error.fix and len(str(error)) < 1000
        return "refused" if is_clear else f"unclear: {str(error)[:300]}"
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        return f"{place.filename}:{place.lineno}: {error!r:.200}"
    return "read"


def peak_mebibytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (20 if psutil.MACOS else 10)


def fuzz(rounds, seed):
    readers = parsers()
    for file, reader in readers.items():
        reader(file)  # the sound file, which also compiles the kernels
    memory, slowest, outcomes, failures = peak_mebibytes(), 0, {}, {}
    for file, reader in readers.items():
        sample, chance = file.read_bytes(), random.Random(f"{seed} {file}")
        outcomes[file.name] = Counter()
        for _ in range(rounds):
            file.write_bytes(text := damaged(sample, chance))
            started = time.process_time()
            result = outcome(reader, file)
            slowest = max(slowest, time.process_time() - started)
            if result in ("read", "refused"):
                outcomes[file.name][result] += 1
            else:
                failures.setdefault(f"{file}: {result}", repr(text)[:1000])
        file.write_bytes(sample)
    growth = peak_mebibytes() - memory
    return {"failures": failures, "outcomes": outcomes, "seconds": slowest, "mebibytes": growth}


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    logging.disable()
    print(json.dumps(fuzz(int(sys.argv[2]), "".join(sys.argv[3:])), indent=1))
