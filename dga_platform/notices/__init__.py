"""Messages to people: what they say, and how each kind of service takes them."""
