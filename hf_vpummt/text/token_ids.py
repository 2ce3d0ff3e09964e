"""The tokens that every vocabulary starts with."""

# In the order of their ids.
SPECIAL_TOKENS = {
    "bos_token": "<s>",
    "pad_token": "<pad>",
    "eos_token": "</s>",
    "unk_token": "<unk>",
    "mask_token": "<mask>",
}
BOS, PAD, EOS, UNK, MASK = range(len(SPECIAL_TOKENS))
FIRST_ORDINARY = len(SPECIAL_TOKENS)
BYTE_TOKENS = [f"<0x{byte:02X}>" for byte in range(256)]  # They come next.
IGNORED = -100  # a label that has no loss
