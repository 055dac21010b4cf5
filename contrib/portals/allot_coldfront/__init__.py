"""ColdFront's allocations as allot's grants: see docs/portals.md."""
