"""From the bytes of a file to a Table. Start at `read`, which takes these steps in order.

1. A grid of cell text: from a text file by `decoding`, `separator` and `splitting`, or from xlsx by `workbook`.
2. The table within that grid: `layout`, with `header`, `rows` and `totals`.
3. Each column's values and kind: `conventions` and `columns`, with `numbers`, `dates`, `labels` and `kinds`.
4. What was assumed, in words: `account`.

`frames` makes a Table from a DataFrame, and `second_file` reads a column as a training table's was.
"""

from knn_core.reading.choices import DATE_ORDERS, DECIMALS, ENCODINGS, MISSING_MARKS, SEPARATORS
from knn_core.reading.read import read_table

__all__ = ["DATE_ORDERS", "DECIMALS", "ENCODINGS", "MISSING_MARKS", "SEPARATORS", "read_table"]
