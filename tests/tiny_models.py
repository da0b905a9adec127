"""Small random models of each family, with that family's kind of tokenizer. Nothing is downloaded."""

import string

TEXT = """Who wrote the letter? Where was it sent, and when? The letter was written in the harbour town by a clerk,
and sent to the capital in 1871. Dispatch note for a lot: a cargo of wool, loaded at a dock and bound for the wharf."""

SIZE = {"num_hidden_layers": 2, "hidden_size": 32, "num_attention_heads": 2, "intermediate_size": 64}
BART = {"d_model": 32} | {
    f"{side}_{name}": value
    for side in ("encoder", "decoder")
    for name, value in (("layers", 1), ("attention_heads", 2), ("ffn_dim", 64))
}
FAMILIES = {
    "bart": ("bytes", BART | {"init_std": 0.2}),
    "bert": ("wordpiece", SIZE),
    "camembert": ("metaspace", SIZE | {"type_vocab_size": 1}),
    "deberta-v2": ("metaspace", SIZE | {"relative_attention": True, "pos_att_type": ["p2c", "c2p"]}),
    "distilbert": ("wordpiece", {"n_layers": 2, "dim": 32, "n_heads": 2, "hidden_dim": 64}),
    "electra": ("wordpiece", SIZE | {"embedding_size": 16}),
    "modernbert": ("bytes", SIZE | {"local_attention": 8, "cls_token_id": 2, "sep_token_id": 3}),
    "roberta": ("bytes", SIZE | {"type_vocab_size": 1}),
    "splinter": ("wordpiece", SIZE | {"question_token_id": 3}),
    "xlm-roberta": ("metaspace", SIZE | {"type_vocab_size": 1}),
}
SPECIAL = {"unk_token": "[UNK]", "pad_token": "[PAD]", "cls_token": "[CLS]", "sep_token": "[SEP]"}


def tokenizer_of(kind, typed):
    from tokenizers import Tokenizer, models, pre_tokenizers, processors, trainers
    from transformers import PreTrainedTokenizerFast

    specials = list(SPECIAL.values())
    if kind == "wordpiece":
        letters = string.ascii_letters + string.digits + string.punctuation
        words = sorted(set(TEXT.replace("?", "").replace(",", "").split()) - set(letters))
        vocabulary = [*specials, *letters, *(f"##{letter}" for letter in letters), *words]
        tokenizer = Tokenizer(models.WordPiece({word: at for at, word in enumerate(vocabulary)}, unk_token="[UNK]"))
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    else:
        tokenizer = Tokenizer(models.BPE(unk_token="[UNK]"))
        by_bytes = kind == "bytes"
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(False) if by_bytes else pre_tokenizers.Metaspace()
        alphabet = pre_tokenizers.ByteLevel.alphabet() if by_bytes else list(string.printable)
        trainer = trainers.BpeTrainer(special_tokens=specials, initial_alphabet=alphabet, show_progress=False)
        tokenizer.train_from_iterator([TEXT], trainer)
    pair = "[CLS] $A [SEP] $B:1 [SEP]:1" if typed else "[CLS] $A [SEP] [SEP] $B [SEP]"
    tokenizer.post_processor = processors.TemplateProcessing("[CLS] $A [SEP]", pair, [("[CLS]", 2), ("[SEP]", 3)])
    inputs = ["input_ids", "attention_mask", *(["token_type_ids"] if typed else [])]
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, model_input_names=inputs, **SPECIAL)


def save_tiny_model(family, folder, head="AutoModelForQuestionAnswering"):
    import torch
    import transformers

    kind, size = FAMILIES[family]
    tokenizer = tokenizer_of(kind, typed=family in ("bert", "electra"))
    config = transformers.AutoConfig.for_model(
        family,
        vocab_size=len(tokenizer),
        max_position_embeddings=130,
        pad_token_id=1,
        bos_token_id=2,
        eos_token_id=3,
        initializer_range=0.2,
        **size,
    )
    torch.manual_seed(0)
    getattr(transformers, head).from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
