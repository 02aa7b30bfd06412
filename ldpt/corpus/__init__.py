"""From users' parallel text to a `Bitext`. `reading.read_corpora` runs the steps in this order:

1. `finding_files` and `folders` find the files that a corpus's name stands for.
2. `stored_units` reads their records with the readers in `formats/`. `language_choice` says
   which language is which side.
3. `message_cleaning` and `markup` make sentence pairs of translators' messages.
4. `to_line_files` writes those as `line_files`, one line a pair, which a stem is already.
5. `whole_corpora` tokenises raw text, and `alignment/` reads or makes the word alignment.
6. `bitext_building` and `word_ids` number the words, and skip the pairs that cannot be used.

`first_pairs` and `quick_checks` warn of input that is legal but probably a mistake.
"""
