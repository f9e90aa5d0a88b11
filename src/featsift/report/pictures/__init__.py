"""Pictures drawn on axes that the caller supplies, for the page and for `featsift.plot`."""
