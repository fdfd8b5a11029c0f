"""Decode 16 kHz mono with faster-whisper, in an environment of its own: see docs/whisper.md.

    python tests/bench/whisper_decode.py MODEL OUT_FOLDER AUDIO...

Each recording gets a JSON file in openai-whisper's layout. A run that is stopped can be resumed.
"""

import json
import sys
from dataclasses import asdict
from pathlib import Path

import soundfile
from faster_whisper import WhisperModel

model_folder, out, *recordings = map(Path, sys.argv[1:])
model = WhisperModel(str(model_folder), device="cpu", compute_type="int8", cpu_threads=1)
out.mkdir(parents=True, exist_ok=True)
for recording in recordings:
    path = out / f"{recording.stem}.json"
    if not path.exists():
        samples, _ = soundfile.read(recording, dtype="float32")
        segments, about = model.transcribe(
            samples, language="en", beam_size=1, best_of=1, word_timestamps=True
        )
        document = {"duration": about.duration, "segments": list(map(asdict, segments))}
        path.write_text(json.dumps(document))
