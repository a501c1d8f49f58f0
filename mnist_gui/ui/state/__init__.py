"""What the window shows, as objects with signals. Widgets observe these, and hold no state of their own."""
