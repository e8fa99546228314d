"""Users' tables, as rows of plain values."""
