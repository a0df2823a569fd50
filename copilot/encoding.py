"""Bytes to text."""


def encoding_of(data: bytes) -> str | None:
    """The codec that reads `data`, or None if it is binary."""
    if b"\0" not in data and (data.isascii() or data.decode(errors="replace").encode() == data):
        return "utf-8"  # nearly every file, and importing chardet would double a short run's time
    import chardet

    # Source code is mostly ASCII, which drowns the evidence: a Japanese comment would be read as Western letters.
    evidence = data if b"\0" in data else b"\n".join(line for line in data.split(b"\n") if not line.isascii())
    found = chardet.detect(
        evidence, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True, compat_names=False
    )
    # A lone © or ñ fits a dozen code pages equally, and Windows' Western one is by far the commonest.
    return "cp1252" if found["encoding"] and found["confidence"] < 0.02 else found["encoding"]


def decode(data: bytes) -> str | None:
    """`data` as text without a byte order mark, or None if it is binary."""
    encoding = encoding_of(data)
    return data.decode(encoding, "replace").removeprefix("\ufeff") if encoding else None


def guessed_encoding(data: bytes) -> str | None:
    """The name of the encoding that `decode` takes `data` to be in, if that is only a guess."""
    encoding = encoding_of(data)
    return None if encoding is None or encoding.startswith("utf") else encoding
