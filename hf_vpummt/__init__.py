"""Learn to translate without parallel text, with pictures as the bridge."""
