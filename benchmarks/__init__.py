"""A package, so that it is found before one of the same name that some libraries install by mistake."""
