"""``separatrix play``: the playground, in the browser."""

import threading
from typing import Annotated

import typer

from separatrix._extras import require_extra


def play(
    port: Annotated[
        int | None, typer.Option(metavar="N", min=0, max=65535, help="The port; by default 8642, or any that is free.")
    ] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
) -> None:
    """Drag points about in the browser, and watch the boundary and the working follow."""
    require_extra("play", "The playground", "starlette", "uvicorn", "pydantic", "contourpy")
    import webbrowser

    from separatrix.playground.launch import address_of, listen, serve

    with listen(port) as listener:
        address = address_of(listener)
        print(f"The playground is at {address} (Ctrl+C stops it).", flush=True)
        if not no_browser:
            # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        serve(listener)
