"""Reading and writing files, with faults reported by file, place and cause."""
