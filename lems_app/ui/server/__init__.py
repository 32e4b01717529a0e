"""The web server around the pages: who may use it, and opening it in a browser."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from threading import Thread

import streamlit as st
import typer
from starlette.middleware import Middleware

from lems_app.ui.server.guard import Guard, allowed_accounts


def middleware() -> list[Middleware]:
    return [Middleware(Guard, hosts=st.get_option("server.allowedHosts"), accounts=allowed_accounts())]


@asynccontextmanager
async def opening_browser(_: object) -> AsyncIterator[None]:
    """Streamlit opens one by itself only for a plain script, which can have no middleware."""
    address, port, path, headless = (
        st.get_option(f"server.{name}") for name in ("address", "port", "baseUrlPath", "headless")
    )
    if not headless:
        host = "localhost" if address in (None, "0.0.0.0") or ":" in address else address
        url = f"http://{host}:{port}/{path.strip('/')}"
        Thread(target=typer.launch, args=[url], daemon=True).start()
    yield
