"""The page's routes."""

from unshaken.core.errors import InputError
from unshaken.live.page.board import Board
from unshaken.web import LocalServer, json_body, json_response, make_app, static_files

# isort: split
# `unshaken.web` has said by now what to install, if Starlette is missing.
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route


def page_server(board: Board, *, port: int, lan: bool) -> LocalServer:
    async def plan(request: Request) -> Response:
        return json_response(board.plan())

    async def state(request: Request) -> Response:
        drawn = (await json_body(request)).get("drawn") if request.method == "POST" else None
        return json_response(board.state(list(map(str, drawn)) if isinstance(drawn, list) else []))

    async def label(request: Request) -> Response:
        if board.walk is None:
            raise InputError("to label a walk, start the watch with --site and --record")
        if request.method == "DELETE":
            board.walk.undo()
        else:
            board.walk.enter((await json_body(request)).get("area"))
        return json_response(board.walk.progress())

    routes = [
        Route("/plan", plan),
        Route("/state", state, methods=["GET", "POST"]),
        Route("/label", label, methods=["POST", "DELETE"]),
        static_files("/report", "unshaken.report"),
        static_files("/", "unshaken.live.page"),
    ]
    server = LocalServer(make_app(routes), port=port, lan=lan)
    board.is_served = True
    return server
