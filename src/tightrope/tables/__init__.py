"""The tables, charts and number formats that a track describes itself in. Views draw them."""
