"""Laws of tables and flat embeddings, whose rows are the samples."""
