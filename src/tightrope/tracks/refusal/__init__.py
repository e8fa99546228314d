"""Is the model too cautious?"""
