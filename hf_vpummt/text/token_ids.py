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

# The slots come next, from format 2 on. One stands in a sentence for each number or word that is carried through.
NUMBER_SLOTS = [f"<#{index}>" for index in range(1, 5)]
WORD_SLOTS = [f"<@{index}>" for index in range(1, 5)]

# What is carried is spelt in byte tokens, after one of four bytes that UTF-8 never uses. The first follows a slot.
# The others start a mark, which has no slot: one that leans on the next word, on the last, or on neither.
FIRST_BYTE = FIRST_ORDINARY
LAST_BYTE = FIRST_BYTE + 0xFF
FIRST_TEXT = LAST_BYTE + 1
FIRST_PIECE = FIRST_TEXT + len(NUMBER_SLOTS + WORD_SLOTS)
LOOSE_MARK, CLOSING_MARK, OPENING_MARK, SLOT_CONTENT = range(LAST_BYTE - 3, LAST_BYTE + 1)
