"""What a run stores: its rows, its manifest and people's labels."""
