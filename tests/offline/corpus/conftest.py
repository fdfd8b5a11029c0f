import json

import pytest


@pytest.fixture
def write(tmp_path):
    """Write text, bytes, or documents as JSON Lines, and return the path."""

    def write(name, *content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if len(content) == 1 and isinstance(content[0], bytes):
            path.write_bytes(content[0])
        else:
            lines = (line if isinstance(line, str) else json.dumps(line) for line in content)
            path.write_bytes("\n".join(lines).encode())
        return path

    return write
