"""Images, in the form that models take them."""

MAX_IMAGE_BYTES = 20 << 20
_STARTS = {b"\x89PNG\r\n": "png", b"\xff\xd8\xff": "jpeg", b"GIF87a": "gif", b"GIF89a": "gif"}


def image_type(data: bytes) -> str | None:
    if data[:4] + data[8:12] == b"RIFFWEBP":
        return "webp"
    return next((name for start, name in _STARTS.items() if data.startswith(start)), None)


def data_url(data: bytes) -> str:
    import base64

    return f"data:image/{image_type(data)};base64,{base64.b64encode(data).decode()}"
