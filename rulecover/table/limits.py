"""Set limits on input, well above real use, so that a broken or hostile file fails quickly."""

COLUMNS = 100_000
CELL_CHARACTERS = 1_000_000
LINE_BYTES = 32 << 20
MODEL_BYTES = 256 << 20

# A table that is held in memory. `predict`, `check` and `diff` stream, and have no such limits.
ROWS = 30_000_000
CELLS = 500_000_000
TABLE_BYTES = 4 << 30
VALUES_IN_COLUMN = 5_000_000
CLASSES = 2_000
TARGET_SIZE = 1e30

# A workbook is held whole, by every command.
SHEET_CELLS = 50_000_000
WORKBOOK_BYTES = 2 << 30

# Real tables shrink 3 to 100 times; a decompression bomb 1,000 times or more.
EXPANSION = 500
EXPANSION_FREE_BYTES = 64 << 20
