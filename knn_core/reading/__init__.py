"""From the bytes of a file to a Table.

decoding, splitting   a text file becomes a grid of cells
workbook              so does a sheet of an xlsx file
header, rows          which rows of the grid are the header, the data, and neither
columns               each column's values, through numbers, dates and labels, and its kind, through kinds
read                  the steps above in order, and the account of what they assumed
frames, second_file   tables made from a DataFrame, and columns read as a training table's were
"""

from knn_core.reading.choices import DATE_ORDERS, DECIMALS, ENCODINGS, MISSING_MARKS, SEPARATORS
from knn_core.reading.read import read_table

__all__ = ["DATE_ORDERS", "DECIMALS", "ENCODINGS", "MISSING_MARKS", "SEPARATORS", "read_table"]
