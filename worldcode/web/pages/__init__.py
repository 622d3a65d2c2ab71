"""One module for each part of the site, each with a `router` that `app` lists."""
