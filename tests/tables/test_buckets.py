import numpy as np
import pytest

import ldpt
from ldpt.tables import buckets
from ldpt.tables.train import index, occurrences


def test_tiles_give_each_file_s_piece_in_order_with_fewer_reads(job, tmp_path, monkeypatch):
    monkeypatch.setattr(buckets, "MOST_FILES", 8)
    random = np.random.default_rng(0)
    shuffle = buckets.Shuffle(tmp_path, 23)
    files, homes = list(map(shuffle.file, range(23))), random.integers(17, size=(23, 30))
    records = np.arange(homes.size).reshape(homes.shape)
    for file, own, home in zip(files, records, homes, strict=True):
        buckets.write_buckets(file, own, home, 17)
    shuffle.merge_pieces(job)
    assert not any(file.exists() for file in files)
    assert len(list(tmp_path.glob("tiles/*"))) == 5 * 4
    for bucket in range(17):
        found, starts = shuffle.read_pieces(bucket, np.int64)
        assert found.tolist() == records[homes == bucket].tolist()
        assert np.diff(starts).tolist() == (homes == bucket).sum(axis=1).tolist()


def test_a_model_has_the_same_bytes_with_tiles_and_windows(demo_corpora, tmp_path, monkeypatch):
    def files(name):
        corpus = {"in_domain": demo_corpora / "seed", "source": "es", "target": "en"}
        model = ldpt.adapt(demo_corpora / "mix", output=tmp_path / name, iterations=1, **corpus)
        return {file.name: file.read_bytes() for file in model.path.glob("*.gz")}

    monkeypatch.setattr(index, "partition_size", lambda _: 40_000)
    plain = files("plain")
    monkeypatch.setattr(buckets, "MOST_FILES", 0)
    monkeypatch.setattr(occurrences, "_WINDOW_BITS", 8)
    assert files("tiled") == plain


def test_a_bucket_gathers_its_records_from_every_file_in_order(tmp_path):
    shuffle = buckets.Shuffle(tmp_path / "año", 2)
    buckets.write_buckets(shuffle.file(0), np.array([10, 11, 12]), np.array([2, 0, 2]), 3)
    buckets.write_buckets(shuffle.file(1), np.array([13]), np.array([2]), 3)
    found = [shuffle.read_bucket(bucket, np.int64).tolist() for bucket in range(3)]
    assert found == [[11], [], [10, 12, 13]]


def test_a_missing_or_short_file_of_a_shuffle_is_named(tmp_path):
    shuffle = buckets.Shuffle(tmp_path, 2)
    buckets.write_sorted(shuffle.file(0), np.arange(3), np.array([0, 3]))
    with pytest.raises(FileNotFoundError) as missing:
        shuffle.read_bucket(0, np.int64)
    shuffle.file(1).write_bytes(shuffle.file(0).read_bytes()[:-1])
    with pytest.raises(OSError, match="cut short") as short:
        shuffle.read_bucket(0, np.int64)
    assert missing.value.filename == short.value.filename == str(shuffle.file(1))
