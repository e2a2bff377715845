"""The tabs of a ragdoll: its body, its actions and its teacher."""
