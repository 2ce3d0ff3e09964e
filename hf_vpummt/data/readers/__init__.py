"""From files as people save them to rows of captions."""
