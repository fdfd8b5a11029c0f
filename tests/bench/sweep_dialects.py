"""One recording of any length, as each recogniser would write it.

A recording is a list of phrases, each a list of words with times and confidences.
"""

import json
from itertools import chain


def text(words):
    return " ".join(word.word for word in words)


def entries(words, spelling="word", start="start", end="end", score="confidence", space=""):
    return [
        {spelling: space + w.word, start: w.start, end: w.end, score: w.confidence} for w in words
    ]


def lasting(words, spelling, start, length, score, scale=1):
    return [
        {spelling: w.word, start: w.start * scale, length: 0.2 * scale, score: w.confidence}
        for w in words
    ]


def aws_batch(phrases):
    items = [
        {
            "start_time": str(w.start),
            "end_time": str(w.end),
            "alternatives": [{"content": w.word, "confidence": str(w.confidence)}],
        }
        for w in chain(*phrases)
    ]
    segments = [
        {
            "start_time": str(words[0].start),
            "end_time": str(words[-1].end),
            "alternatives": [{"transcript": text(words[skip:])} for skip in range(3)],
        }
        for words in phrases
    ]
    return {"results": {"transcripts": [], "items": items, "segments": segments}}


def azure_phrase(words):
    timed = lasting(words, "word", "offsetInTicks", "durationInTicks", "confidence", 1e7)
    best = {"lexical": text(words), "words": timed}
    return {"offsetInTicks": words[0].start * 1e7, "nBest": [best]}


def google_result(words):
    timed = [{"word": w.word, "startTime": f"{w.start}s", "endTime": f"{w.end}s"} for w in words]
    return {"alternatives": [{"transcript": text(words), "confidence": 0.9, "words": timed}]}


def whisper_cpp_segment(words):
    tokens = [
        {"text": f" {w.word}", "p": 0.9, "offsets": {"from": w.start * 1e3, "to": w.end * 1e3}}
        for w in words
    ]
    return {"text": text(words), "tokens": tokens}


def whisper_segment(words):
    return {"text": text(words), "words": entries(words, score="probability", space=" ")}


def documents(phrases):
    words = [*chain(*phrases)]
    said = text(words)
    aws_items = entries(words, "Content", "StartTime", "EndTime", "Confidence")
    hermes = [{"value": w.word, "time": {"start": w.start, "end": w.end}} for w in words]
    deepgram = {"transcript": said, "words": entries(words)}
    aligned = lasting(words, "word", "start", "length", "confidence")
    return {
        "records": {"words": entries(words)},
        "AWS batch": aws_batch(phrases),
        "AWS streaming": {"Transcript": {"Results": [{"Alternatives": [{"Items": aws_items}]}]}},
        "Azure": {"recognizedPhrases": [*map(azure_phrase, phrases)]},
        "Deepgram": {"results": {"channels": [{"alternatives": [deepgram]}]}},
        "Google": {"results": [*map(google_result, phrases)]},
        "Hermes": {"siteId": "hall", "text": said, "asrTokens": [hermes]},
        "kaldi-gstreamer": {
            "result": {"hypotheses": [{"transcript": said, "word-alignment": aligned}]}
        },
        "NeMo": {"audio_filepath": "a.wav", "pred_text": said, "word": entries(words)},
        "PocketSphinx": {"b": 0, "d": 1, "t": said, "w": lasting(words, "t", "b", "d", "p")},
        "sherpa-onnx": {
            "text": said,
            "tokens": [f" {word.word}" for word in words],
            "timestamps": [word.start for word in words],
        },
        "Vosk": {"text": said, "result": entries(words, score="conf")},
        "Whisper": {"text": said, "segments": [*map(whisper_segment, phrases)]},
        "whisper.cpp": {"transcription": [*map(whisper_cpp_segment, phrases)]},
        "Wyoming": {"type": "transcript", "data": {"text": said}},
    }


def files(phrases):
    """{dialect: (file name, content)}"""
    words = [*chain(*phrases)]
    return {name: ("a.json", json.dumps(one)) for name, one in documents(phrases).items()} | {
        "CTM": ("a.ctm", "".join(f"a A {w.start} 0.2 {w.word} {w.confidence}\n" for w in words)),
        "TRN": ("a.trn", f"{text(words)} (a)\n"),
    }
