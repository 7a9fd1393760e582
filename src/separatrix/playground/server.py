"""The web application: the page's files, and one address for each kind of question."""

import contextlib
import mimetypes
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

from pydantic import BaseModel, ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from separatrix import _warmup
from separatrix.playground import messages
from separatrix.playground.guard import OwnPageOnly, refusal
from separatrix.playground.messages import Plane, Points, Question, Rows, Upload
from separatrix.playground.workers import Worker
from separatrix.views import palette
from separatrix.views.html.styles import style_sheet

SOLVE_SECONDS = 10.0

_JOBS = "separatrix.playground."
_LIMITS = {
    "bytes": messages.MAX_BYTES,
    "points": messages.MAX_POINTS,
    "rows": messages.MAX_ROWS,
    "columns": messages.MAX_COLUMNS,
}

Job = Callable[[Any], dict[str, Any]]


def create_app(solve_seconds: float = SOLVE_SECONDS) -> Starlette:
    # Two workers, so that a long exact solution never holds up a drag, nor compiling an exact solution.
    floats = Worker(_JOBS + "picture:warm_up", solve_seconds, compiles=True)
    fractions = Worker(_JOBS + "working:warm_up", solve_seconds)
    # A third only fills the cache. Until it has, drags are solved on NumPy.
    compiler = Worker(_JOBS + "picture:compile_loops", solve_seconds)

    def job(worker: Worker, name: str) -> Job:
        return lambda argument: worker.run(_JOBS + name, argument, on_numpy=compiler.is_alive)

    def stop_solving() -> None:
        for worker in (floats, fractions, compiler):
            worker.close()

    @contextlib.asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        floats.start()
        fractions.start()
        if _warmup.choice() == "auto" and not _warmup.is_jit_disabled():
            compiler.start()
        yield
        stop_solving()

    async def status(_: Request) -> Response:
        return JSONResponse({"solver": floats.state, "limits": _LIMITS})

    questions: dict[str, tuple[type[BaseModel], Job]] = {
        "picture": (Plane, job(floats, "picture:picture")),
        "estimate": (Plane, job(floats, "estimate:estimated_verdict")),
        "working": (Plane, job(fractions, "working:working")),
        "question": (Question, job(fractions, "question:answer")),
        "points/open": (Upload, job(fractions, "opening:open_points")),
        "points/save": (Points, job(fractions, "saving:points_to_csv")),
        "rows/open": (Upload, job(fractions, "opening:open_rows")),
        "rows/save": (Rows, job(fractions, "saving:rows_to_csv")),
    }
    mimetypes.add_type("text/javascript", ".js")  # The Windows registry may say text/plain, which stops modules.
    routes = [
        *(Route(f"/api/{path}", _endpoint(*how), methods=["POST"]) for path, how in questions.items()),
        Route("/api/status", status),
        Route("/shared.css", _shared_styles),
        Mount("/", StaticFiles(packages=[("separatrix.playground", "static")], html=True)),
    ]
    app = Starlette(routes=routes, middleware=[Middleware(OwnPageOnly)], lifespan=lifespan)
    app.state.stop_solving = stop_solving
    return app


async def _shared_styles(_: Request) -> Response:
    colours = {"ink": palette.INK, "muted": palette.MUTED, "rule": palette.RULE}
    colours |= {"negative": palette.look(0).colour, "positive": palette.look(1).colour}
    variables = "".join(f"--figure-{name}: {colour}; " for name, colour in colours.items())
    return Response(f":root {{ {variables}}}\n{style_sheet()}", media_type="text/css")


def _endpoint(kind: type[BaseModel], job: Job) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        try:
            body = await _body(request)
            if body is None:
                return refusal(f"The playground takes at most {messages.MAX_BYTES // 2**20} MiB at a time.", 413)
            if kind is Upload:
                asked: BaseModel = Upload.model_validate({**request.query_params, "content": body})
            else:
                asked = kind.model_validate_json(body)
            return JSONResponse(await run_in_threadpool(job, asked))
        except ClientDisconnect:
            return refusal("The request was cut short.", 400)
        except ValidationError as error:
            first = error.errors()[0]
            return refusal(f"Not a valid request: {'.'.join(map(str, first['loc'])) or 'body'}: {first['msg']}.", 400)
        except ValueError as error:
            return refusal(str(error), 422)
        except TimeoutError:
            return refusal("This took too long and was stopped. Try fewer points, or a simpler kernel.", 503)
        except RuntimeError as error:
            return refusal(f"The solver failed ({error}); the terminal may say more. Your data are unchanged.", 500)

    return endpoint


async def _body(request: Request) -> bytes | None:
    """None if it is too large. A chunked request declares no length, so the bytes are counted too."""
    if int(request.headers.get("content-length", 0)) > messages.MAX_BYTES:
        return None
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > messages.MAX_BYTES:
            return None
    return bytes(body)
