"""``separatrix play``: the playground, in the browser."""

import threading
from importlib.util import find_spec
from typing import Annotated

import typer

_EXTRA = ("starlette", "uvicorn", "pydantic", "contourpy")


def play(
    port: Annotated[
        int | None, typer.Option(metavar="N", min=0, max=65535, help="The port; by default 8642, or any that is free.")
    ] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
) -> None:
    """Drag points about in the browser, and watch the boundary and the working follow."""
    if not all(map(find_spec, _EXTRA)):
        raise ValueError("The playground needs separatrix[play]; in the project's folder: pip install '.[play]'")
    import webbrowser

    from separatrix.playground.launch import address_of, listen, serve

    with listen(port) as listener:
        address = address_of(listener)
        print(f"The playground is at {address} (Ctrl+C stops it).", flush=True)
        if not no_browser:
            # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        serve(listener)
