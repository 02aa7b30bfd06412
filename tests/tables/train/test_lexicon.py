import ldpt


def test_dense_alignments_are_counted_across_partitions(tmp_path, monkeypatch):
    monkeypatch.setattr("ldpt.tables.train.index.LARGEST_PARTITION", 1_000)
    words = " ".join(f"w{k}" for k in range(20))
    every_point = " ".join(f"{i}-{j}" for i in range(20) for j in range(20))
    pairs = [("a", "x", "0-0")] * 1_000 + [(words, words, every_point)] * 40
    model = ldpt.train(pairs, output=tmp_path / "m", no_lm=True)
    assert {*(model.path / "lex.f2e").read_text().split()[2::3]} == {"0.0500000", "1.0000000"}
