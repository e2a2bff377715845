"""The doctor's views: scores, findings, example episodes and the Balance tab."""
