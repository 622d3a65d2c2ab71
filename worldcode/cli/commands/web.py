"""The command that opens the repository in a browser."""

import sys
import threading
from typing import Annotated

import typer

from ..app import command, output, session


@command()
def serve(
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="Else 8642, or any that is free.")] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
    read_only: Annotated[bool, typer.Option("--read-only", help="Allow nothing that writes.")] = False,
) -> None:
    """Review patches and travel through history in a browser."""
    repository = session.repo
    import webbrowser

    from ...web import server  # FastAPI is slow to import

    def announce(address: str) -> None:
        told = f"Serving {repository.location}{', read-only' * read_only}. Ctrl-C stops it. Open:"
        output.answer({"url": address, "read_only": read_only}, lambda: output.text(f"{told}\n{address}\n"))
        sys.stdout.flush()
        if not no_browser:  # some browsers do not return until they are closed
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()

    server.serve(repository, port, read_only, announce)
