"""What did adaptation do? Usage: python examples/analysis.py MODEL [TEST_CORPUS]"""

import sys

import polars as pl

import ldpt

model = ldpt.load(sys.argv[1])
pl.Config(float_precision=2, fmt_str_lengths=70, tbl_cols=-1, tbl_width_chars=180)

moved = ldpt.analysis.moved_words(model, limit=5)
print("The words that moved most", moved)

word, sense = moved.select("source", "gained").row(0)
history = ldpt.analysis.phrase_history(model, word, limit=3)
print(f"{word}, by iteration", history.pivot("translation", index="iteration"))
print(f"Why {sense}?", ldpt.analysis.sentences_behind(model, word, sense, limit=3))

print("Entropy", ldpt.analysis.entropy(model))
print("The most relevant sentences", ldpt.analysis.most_relevant(model, limit=3))
domains = ldpt.analysis.background_domains(model)
print("The rest of the mix", domains.select("share", "target_words"))

# Any other question is a query on the model's LazyFrames.
terms = model.phrases.filter(pl.col("relevance") > 0.9, pl.col("source").str.contains(" "))
terms = terms.top_k(5, by=["count_fe", "source"]).select("source", "target", "count_fe")
print("Frequent phrases that only the domain uses", terms.collect())

for test in sys.argv[2:]:
    print("Coverage", ldpt.analysis.coverage(model, test))
    print("Unknown words", ldpt.analysis.unknown_words(model, test).head(5))
