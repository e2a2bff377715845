"""The town's teacher: the planner's heuristic as an expert for a learner to imitate."""
