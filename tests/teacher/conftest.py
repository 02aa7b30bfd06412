import json

import pytest


@pytest.fixture(scope="session")
def tiny_teachers(demo_corpora, tmp_path_factory):
    """A folder with a small random model of each architecture, from Spanish into English."""
    import sentencepiece
    import torch
    import transformers as hf

    folder = tmp_path_factory.mktemp("teachers")
    texts = [str(demo_corpora / f"seed.{language}") for language in ("es", "en")]
    sentencepiece.SentencePieceTrainer.train(
        input=texts, model_prefix=str(folder / "pieces"), vocab_size=150, minloglevel=2
    )
    spm = str(folder / "pieces.model")
    pieces = sentencepiece.SentencePieceProcessor(spm).id_to_piece(list(range(3, 150)))

    def numbered(*first):
        return {piece: number for number, piece in enumerate([*first, *pieces])}

    def file(name, vocabulary):
        (folder / name).write_text(json.dumps(vocabulary))
        return str(folder / name)

    marian, fairseq = ("</s>", "<pad>", "<unk>"), ("<s>", "<pad>", "</s>", "<unk>")
    one, many = (
        file("one", numbered(*marian)),
        file("many", numbered(*marian, ">>eng<<", ">>fra<<")),
    )
    tokenisers = {
        "marian": hf.MarianTokenizer(spm, spm, one, source_lang="es", target_lang="en"),
        "marian-group": hf.MarianTokenizer(spm, spm, many, source_lang="es", target_lang="ine"),
        "m2m": hf.M2M100Tokenizer(file("m2m.json", numbered(*fairseq)), spm),
        "nllb": hf.NllbTokenizer(numbered(*fairseq), []),
    }
    sizes = {"d_model": 16, "max_position_embeddings": 128, "pad_token_id": 1, "init_std": 0.5}
    for side in ("encoder", "decoder"):
        sizes |= {f"{side}_layers": 1, f"{side}_attention_heads": 2, f"{side}_ffn_dim": 32}
    torch.manual_seed(0)
    for name, tokeniser in tokenisers.items():
        if name.startswith("marian"):
            ends = {"eos_token_id": 0, "decoder_start_token_id": 1}
            model = hf.MarianMTModel(hf.MarianConfig(vocab_size=len(tokeniser), **ends, **sizes))
        else:
            config = hf.M2M100Config(vocab_size=len(tokeniser) + 120, **sizes)
            model = hf.M2M100ForConditionalGeneration(config)
        model.save_pretrained(folder / name)
        tokeniser.save_pretrained(folder / name)
    return folder
