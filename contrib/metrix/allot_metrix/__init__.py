"""allot inside metrix (TrailblazingTurtle): see docs/api.md."""
