"""What each file of a pack may hold. One schema drives validation, the JSON Schemas and the reference manual."""
