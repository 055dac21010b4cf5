"""allot inside metrix (TrailblazingTurtle): see docs/metrix.md."""
