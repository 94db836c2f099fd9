"""How labels get made: in a terminal, or through a spreadsheet."""
