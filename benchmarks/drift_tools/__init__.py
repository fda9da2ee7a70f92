"""GenEval beside Evidently, NannyML, alibi-detect and Frouros, on simulated recordings."""
