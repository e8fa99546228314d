"""Is the model too easily swayed?"""
