"""Desktop integration: the shortcut, with one backend per platform, and the reporting of start-up failures."""
