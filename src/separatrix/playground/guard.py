"""Keeps other web sites out. Any page in the user's browser can send requests to a loopback port."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Any port will do, since an SSH tunnel may change it. A name that was rebound to this machine will not.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:[0-9]{1,5})?")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",  # After an upgrade, old scripts must not talk to the new server.
}


def refusal(message: str, status: int) -> JSONResponse:
    return JSONResponse({"message": message}, status)


class OwnPageOnly:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (self._app if scope["type"] == "lifespan" else self._answerer(scope))(scope, receive, send_with_policy)

    def _answerer(self, scope: Scope) -> ASGIApp:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        if not _LOOPBACK.fullmatch(host):
            return refusal("The playground answers only at 127.0.0.1 or localhost; open the address it printed.", 403)
        if any(origin != f"http://{host}" for origin in headers.getlist("origin")):
            return refusal("The playground answers only its own page.", 403)
        return self._app
