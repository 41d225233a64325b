"""Ranges of characters, to go between the brackets of a regular expression."""

THAI = "\u0e00-\u0e7f"
KANA = "\u3040-\u30ff"
HAN = "\u3400-\u9fff"
HANGUL = "\uac00-\ud7af"
CJK = KANA + HAN + HANGUL
UNSPACED = THAI + CJK
"""These put no spaces between words, or attach endings that cannot be listed."""
INDIC = "\u0900-\u0963\u0980-\u09e3"
"""Devanagari and Bengali, whose vowel signs Python does not count as parts of a word."""
