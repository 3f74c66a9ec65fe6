"""The fast paths behind search.py and the pictures.

Each file says why it is exact; none is needed to follow the algorithm.
"""
