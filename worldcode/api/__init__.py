"""The Python API. The command and the web page reach every feature through it, as a notebook does."""
