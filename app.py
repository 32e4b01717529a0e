"""`streamlit run` imports this file once, for the server, and then runs it as the script of the Home page."""

import streamlit as st

if __name__ == "__main__":
    from lems_app.ui.home.layout import show_home

    show_home()
else:
    from lems_app.ui.server import middleware, opening_browser

    app = st.App(__file__, middleware=middleware(), lifespan=opening_browser)
