"""The HTTP server of `ldpt serve`, which speaks LibreTranslate's API."""
