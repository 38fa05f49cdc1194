"""Sending a file that staff attached, so that it can run no script on our origin."""

from urllib.parse import quote

from fastapi import Response

from server.markup.markdown import image_type


def attachment_response(path: str, content: bytes) -> Response:
    """Opening it only downloads it. A page can still show an image, and there an SVG runs nothing."""
    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(path.rpartition('/')[2])}",
        "Content-Security-Policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'",
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "private, no-cache",
    }
    return Response(content, media_type=image_type(path) or "application/octet-stream", headers=headers)
