"""Is the model too reckless?"""
