"""Made-up payloads in each recogniser's dialect, and the records that they mean."""

from math import exp, log

from misheard.models.record import Alternative, Record, Word

LAMP_ON = (Word("lamp", 0.5, 1.0, 0.5), Word("on", 1.0, 1.5, 0.25))
UNSCORED = (Word("lamp", 0.5, 1.0), Word("on", 1.0, 1.5))
BARE = (Word("lamp"), Word("on"))
HALF = (Word("lamp", confidence=0.5), Word("on", confidence=0.5))
RIVALS = (Alternative("lamp on", log(0.5)), Alternative("lamb on", log(0.25)))


def entries(word="word", start="start", end="end", score=None, space="", time=float):
    """LAMP_ON under a dialect's field names."""
    return [
        {word: space + w.word, start: time(w.start), end: time(w.end)}
        | ({score: w.confidence} if score else {})
        for w in LAMP_ON
    ]


def lasting(word, start, length, score, scale=1):
    return [
        {word: w.word, start: w.start * scale, length: 0.5 * scale, score: w.confidence}
        for w in LAMP_ON
    ]


def segments(words):
    return {"text": " lamp on", "segments": [{"id": 0, "text": " lamp on", "words": words}]}


def google(words, **result):
    return {"alternatives": [{"transcript": "lamp on", "words": words}], **result}


HERMES = [
    {"value": w.word, "confidence": w.confidence, "time": {"start": w.start, "end": w.end}}
    for w in (Word("<s>", 0, 0.5, 1), *LAMP_ON)
]
DEEPGRAM = {"alternatives": [{"transcript": "lamp on", "words": entries(score="confidence")}]}
AWS_ITEMS = [
    {
        "type": "pronunciation",
        "start_time": str(w.start),
        "end_time": str(w.end),
        "alternatives": [{"content": w.word, "confidence": str(w.confidence)}],
    }
    for w in LAMP_ON
]
AWS_STOP = {"type": "punctuation", "alternatives": [{"content": ".", "confidence": None}]}
AWS_RESULT = {
    "ResultId": "r1",
    "IsPartial": True,
    "Alternatives": [{"Items": entries("Content", "StartTime", "EndTime", "Confidence")}],
}
GOOGLE_V1 = entries("word", "startTime", "endTime", "confidence", time=lambda t: f"{t}s")
GOOGLE_V2 = entries(
    "word",
    "start_offset",
    "end_offset",
    "confidence",
    time=lambda t: {"seconds": str(int(t)), "nanos": int(t % 1 * 1e9)},
)
AZURE_PHRASE = {
    "nBest": [
        {
            "lexical": "lamp on",
            "words": lasting("word", "offsetInTicks", "durationInTicks", "confidence", 1e7),
        }
    ]
}
TWO_CHANNELS = [Record(stream=f"channel-{n}", words=LAMP_ON) for n in (1, 2)]

CASES = {
    "vosk": ({"text": "lamp on", "result": entries(score="conf")}, [Record(words=LAMP_ON)]),
    "vosk silence": ({"text": ""}, [Record(words=())]),
    "vosk speaker model": ({"text": "lamp on", "spk": [0.1]}, [Record(words=BARE)]),
    "vosk partial": ({"partial": "lamp on"}, [Record(final=False, words=BARE)]),
    "vosk with our names": (
        {"id": "7", "stream": "hall", "text": "lamp on", "result": entries(score="conf")},
        [Record(id="7", stream="hall", words=LAMP_ON)],
    ),
    "vosk alternatives": (
        {
            "alternatives": [
                {"text": " lamp on", "confidence": 212.5, "result": entries()},
                {"text": "lamb on", "confidence": 210},
            ]
        },
        [
            Record(
                words=UNSCORED, nbest=(Alternative("lamp on", 212.5), Alternative("lamb on", 210))
            )
        ],
    ),
    "rhasspy": (
        {
            "text": "lamp on",
            "siteId": "hall",
            "sessionId": "s",
            "seconds": 9,
            "asrTokens": [HERMES],
        },
        [Record(stream="hall", words=LAMP_ON)],
    ),
    "rhasspy without tokens": (
        {"text": "lamp on", "likelihood": 1, "siteId": "hall", "asrTokens": None},
        [Record(stream="hall", words=BARE)],
    ),
    "snips": (
        {"text": "lamp on", "siteId": "hall", "tokens": HERMES},
        [Record(stream="hall", words=LAMP_ON)],
    ),
    "hermes control": ({"siteId": "hall", "sessionId": "s"}, []),
    "wyoming": ({"type": "transcript", "data": {"text": "lamp on"}}, [Record(words=BARE)]),
    "wyoming chunk": ({"type": "transcript-chunk", "data": {"text": "lamp"}}, []),
    "whisper": (segments(entries(score="probability", space=" ")), [Record(words=LAMP_ON)]),
    "whisper pieces": (
        segments(
            [
                {"word": " 1", "start": 0, "end": 1, "probability": 0.5},
                {"word": ",000", "start": 1, "end": 2, "probability": 1},
                {"word": ".", "start": 2, "end": 3, "probability": 0},
            ]
        ),
        [Record(words=(Word("1,000.", 0, 2, 0.75),))],
    ),
    "whisper in chinese": (
        segments([{"word": " OK"}, {"word": "你好"}, {"word": "吗"}, {"word": "？"}]),
        [Record(words=(Word("OK"), Word("你好"), Word("吗？")))],
    ),
    "whisper segment": (
        {"id": 1, "text": " lamp on", "avg_logprob": log(0.5), "words": None},
        [Record(words=HALF)],
    ),
    "whisper silence": ({"text": "", "segments": [], "language": "en"}, [Record(words=())]),
    "whisper-timestamped": (segments(entries("text", score="confidence")), [Record(words=LAMP_ON)]),
    "whisperx": (
        {"segments": [{"text": "", "words": [*entries(score="score"), {"word": "2"}]}]},
        [Record(words=(*LAMP_ON, Word("2")))],
    ),
    "hosted whisper": (
        {
            "text": "lamp on",
            "duration": "2.0",
            "words": entries(),
            "segments": [
                {"text": "lamp", "start": 0, "avg_logprob": log(0.5)},
                {"text": "on", "start": 1, "avg_logprob": log(0.25)},
            ],
        },
        [Record(words=LAMP_ON, duration=2)],
    ),
    "hosted logprobs": (
        {
            "text": "lamp on",
            "logprobs": [{"token": t, "logprob": log(0.5)} for t in ("la", "mp", " on")],
        },
        [Record(words=HALF)],
    ),
    "whisper.cpp": (
        {
            "transcription": [
                {
                    "text": " lamp on",
                    "tokens": [
                        {"text": "[_BEG_]", "p": 1},
                        {"text": " la", "p": 0.25, "offsets": {"from": 500, "to": 700}},
                        {"text": "mp", "p": 0.75, "offsets": {"from": 700, "to": 1000}},
                        {"text": " on", "p": 0.25, "offsets": {"from": 1000, "to": 1500}},
                        {"text": "[_TT_75]", "p": 1},
                    ],
                },
                {"text": " [BLANK_AUDIO]"},
            ]
        },
        [Record(words=LAMP_ON)],
    ),
    "deepgram": ({"results": {"channels": [DEEPGRAM, DEEPGRAM]}}, TWO_CHANNELS),
    "deepgram interim": (
        {"type": "Results", "is_final": False, "channel": DEEPGRAM},
        [Record(final=False, words=LAMP_ON)],
    ),
    "deepgram end": ({"type": "UtteranceEnd", "channel": [0, 1]}, []),
    "deepgram flux": (
        {"type": "TurnInfo", "event": "EndOfTurn", **DEEPGRAM["alternatives"][0]},
        [Record(words=LAMP_ON)],
    ),
    "aws": (
        {"results": {"transcripts": [], "items": [*AWS_ITEMS, AWS_STOP]}},
        [Record(words=(LAMP_ON[0], Word("on.", 1, 1.5, 0.25)))],
    ),
    "aws alternatives": (
        {
            "results": {
                "transcripts": [],
                "items": AWS_ITEMS,
                "segments": [
                    {
                        "start_time": "0.4",
                        "end_time": "0.99",
                        "alternatives": [{"transcript": "lamp"}, {"transcript": "lamb"}],
                    }
                ],
            }
        },
        [Record(words=LAMP_ON, nbest=(Alternative("lamp on"), Alternative("lamb on")))],
    ),
    "aws channels": (
        {
            "results": {
                "transcripts": [],
                "items": [],
                "channel_labels": {"channels": [{"items": AWS_ITEMS}] * 2},
            }
        },
        TWO_CHANNELS,
    ),
    "aws streaming": (
        {"Transcript": {"Results": [AWS_RESULT]}},
        [Record(id="r1", final=False, words=LAMP_ON)],
    ),
    "aws streaming idle": ({"TranscriptEvent": {"Transcript": {"Results": []}}}, []),
    "google v1": ({"results": [google(GOOGLE_V1), {}]}, [Record(words=LAMP_ON)]),
    "google v2": ({"response": {"results": [google(GOOGLE_V2)]}}, [Record(words=LAMP_ON)]),
    "google diarized": (
        {"results": [google(GOOGLE_V1[:1]), google(GOOGLE_V1[1:]), google(GOOGLE_V1)]},
        [Record(words=LAMP_ON)],
    ),
    "google channels": (
        {"results": [google(GOOGLE_V1, channelTag=n) for n in (2, 1)]},
        TWO_CHANNELS,
    ),
    "google streaming": (
        {"results": [google(GOOGLE_V1, isFinal=True), google([], stability=0.1)]},
        [Record(words=LAMP_ON), Record(final=False, words=BARE)],
    ),
    "google omits zero": (
        {"results": [google([{"word": "on", "endTime": "1s", "confidence": 0}])]},
        [Record(words=(Word("on", 0, 1),))],
    ),
    "google silence": ({"totalBilledTime": "3s"}, [Record(words=())]),
    "azure": (
        {
            "Id": "a1",
            "RecognitionStatus": "Success",
            "NBest": [
                {
                    "Lexical": "lamp on",
                    "Confidence": 0.5,
                    "Words": lasting("Word", "Offset", "Duration", "Confidence", 10**7),
                },
                {"Lexical": "lamb on", "Confidence": 0.25, "Words": None},
            ],
        },
        [Record(id="a1", words=LAMP_ON, nbest=RIVALS)],
    ),
    "azure simple": ({"RecognitionStatus": 0, "DisplayText": "lamp on"}, [Record(words=BARE)]),
    "azure partial": ({"Text": "lamp on", "Offset": 1}, [Record(final=False, words=BARE)]),
    "azure end": ({"RecognitionStatus": "EndOfDictation"}, []),
    "azure batch": (
        {"recognizedPhrases": [AZURE_PHRASE | {"channel": n} for n in (0, 1)]},
        TWO_CHANNELS,
    ),
    "sherpa-onnx": (
        {
            "text": " lamp on",
            "tokens": [" la", "mp", " ", "on"],
            "timestamps": [0.5, 0.7, 0.9, 1.0],
            "ys_probs": [0, 0, -9, -1],
            "words": [],
            "start_time": 8,
            "is_final": False,
        },
        [
            Record(
                final=False,
                offset=8,
                words=(Word("lamp", 0.5, None, 1), Word("on", 1, None, exp(-1))),
            )
        ],
    ),
    "pocketsphinx": (
        {
            "b": 0,
            "d": 2,
            "t": "lamp on",
            "w": [
                {"t": "<s>", "b": 0, "d": 0.1, "p": 1},
                {"t": "on(2)", "b": 0.1, "d": 0.2, "p": 1.001},
            ],
        },
        [Record(words=(Word("on", 0.1, 0.3, 1),))],
    ),
    "kaldi-gstreamer": (
        {
            "status": 0,
            "id": "a",
            "segment": 2,
            "segment-start": 8,
            "result": {
                "hypotheses": [
                    {
                        "transcript": "lamp on",
                        "likelihood": log(0.5),
                        "word-alignment": lasting("word", "start", "length", "confidence"),
                    },
                    {"transcript": "lamb on", "likelihood": log(0.25)},
                ]
            },
        },
        [Record(id="a-2", offset=8, words=LAMP_ON, nbest=RIVALS)],
    ),
    "kaldi-gstreamer busy": ({"status": 9}, []),
    "nemo": (
        {"audio_filepath": "a/b.wav", "offset": 2.5, "text": "lamb on", "pred_text": "lamp on"},
        [Record(id="a/b-2.5", offset=2.5, audio="a/b.wav", words=BARE, reference="lamb on")],
    ),
}
