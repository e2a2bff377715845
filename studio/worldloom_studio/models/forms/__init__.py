"""The models of forms: rows made from a pack's schema, and the edits that their controls make."""
