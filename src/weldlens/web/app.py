"""The web application: its routes, its errors, and the work that it starts."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles

from weldlens.core.errors import WeldlensError
from weldlens.formats.toml import first_problem
from weldlens.review.background import Background
from weldlens.review.registry import offer_examples
from weldlens.web import oversight, reviewing, sign_in, ultrasound
from weldlens.web.guard import Guard, TooLargeError
from weldlens.web.replies import refusal
from weldlens.workspace.ledger import ConflictError, ForbiddenError, NotFoundError
from weldlens.workspace.store import Workspace

_STATUS = {
    ForbiddenError: 403,
    NotFoundError: 404,
    ConflictError: 409,
    TooLargeError: 413,
    sign_in.ThrottledError: 429,
}


def make_app(workspace: Workspace, hosts: Sequence[str] = (), *, recover: bool = False) -> FastAPI:
    @asynccontextmanager
    async def working(app: FastAPI) -> AsyncIterator[None]:
        app.state.background.start()
        yield
        app.state.background.stop()

    # FastAPI's own pages would load scripts from the internet.
    app = FastAPI(openapi_url=None, lifespan=working)
    offer_examples(workspace)
    app.state.workspace, app.state.doorkeeper = (
        workspace,
        sign_in.Doorkeeper(workspace, recover=recover),
    )
    app.state.background = Background(workspace)
    app.include_router(sign_in.router)
    app.include_router(reviewing.router, prefix="/api")
    app.include_router(ultrasound.router, prefix="/api")
    app.include_router(oversight.router, prefix="/api")
    app.mount("/", _Pages(directory=Path(__file__).with_name("static"), html=True))
    app.add_middleware(Guard, workspace=workspace, hosts=hosts)

    @app.exception_handler(WeldlensError)
    def refused(request: Request, error: WeldlensError) -> Response:
        return refusal(_STATUS.get(type(error), 400), str(error))

    @app.exception_handler(RequestValidationError)
    def malformed(request: Request, error: RequestValidationError) -> Response:
        # A rejected value is not repeated: it may be a password.
        return refusal(
            400,
            first_problem(
                [problem | {"loc": problem["loc"][1:], "input": []} for problem in error.errors()]
            ),
        )

    return app


class _Pages(StaticFiles):
    def file_response(self, full_path, *arguments, **options) -> Response:  # type: ignore[no-untyped-def]
        response = super().file_response(full_path, *arguments, **options)
        # Windows' registry may call a script plain text, which browsers refuse as a module.
        if str(full_path).endswith(".js"):
            response.headers["content-type"] = "text/javascript; charset=utf-8"
        return response
