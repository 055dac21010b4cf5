"""allot inside metrix (TrailblazingTurtle): see docs/portals.md."""
