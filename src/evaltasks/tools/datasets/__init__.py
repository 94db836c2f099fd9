"""`evaltasks dataset`: checking, comparing, importing and exporting golden sets."""
