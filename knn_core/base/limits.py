"""The sizes past which input is refused, or is stored more tightly."""

MAX_FILE_BYTES = 100 * 1024 * 1024
MAX_ROWS = 1_000_000
MAX_COLUMNS = 2_000
MAX_CLASSES = 1_000

LARGE_CELLS = 12_500_000  # 100 MB as float64
VAST_CELLS = 55_000_000  # only blanks or packing fit so many in a file, and two models of them would pass 2 GB
