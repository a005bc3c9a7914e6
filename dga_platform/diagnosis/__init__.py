"""The fault that the platform names: by the standards and a shipped model, refined by the user's labelled cases."""
