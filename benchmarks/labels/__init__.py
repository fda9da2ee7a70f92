"""The audit, the comparison of learners, the choice of sources, and the paper's experiment."""
