"""What one message or corpus record may hold. Each limit is far above real use."""

MAX_PAYLOAD_BYTES = 8 * 2**20
MAX_RECORDS = 10_000
"""Utterances in one message."""
MAX_WORDS = 50_000
"""About five hours of speech."""
MAX_WORD_CHARS = 2_048
"""Whisper can loop for a whole window without writing a space."""
MAX_TEXT_CHARS = 500_000
"""For a hypothesis, a reference or one N-best entry."""
MAX_NBEST = 10_000
MAX_NBEST_CHARS = 4_000_000
"""For all the entries of a list together."""
MAX_PHONES = 200_000
MAX_PHONE_CHARS = 64
MAX_NAME_CHARS = 512
"""For an id, a stream or a speaker."""
MAX_AUDIO_CHARS = 4_096
MAX_SEQ = 2**31 - 1
MAX_SECONDS = 1e10
"""Either side of zero. Unix time fits, in seconds but not in milliseconds."""
MAX_SCORE = 1e30
"""Either side of zero, for confidences and N-best scores. Their sums still fit a float32."""
