"""Small inputs for the corpus readers."""


def vosk(text, start=0):
    """A final result with a word each second."""
    words = enumerate(text.split(), start)
    result = [{"word": word, "start": at, "end": at + 1, "conf": 1} for at, word in words]
    return {"text": text, "result": result}


def heard(records):
    return {record.id: " ".join(word.word for word in record.words) for record in records}


def said(records):
    return {record.id: record.reference for record in records}


def as_windows_saves(text):
    """The same text from Notepad, and from PowerShell's `>`."""
    text = "\r\n" + text.replace("\r\n", "\n").replace("\n", "\r\n") + "\r\n\r\n"
    return [text.encode("utf-8-sig"), text.encode("utf-16")]
