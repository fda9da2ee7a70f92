"""Laws to scores, a bound and a verdict. Arrays only, no files."""

# The names that terms share between kinds. They stand here, where importing them costs nothing.
RESIDUAL = "residual"
ROWS = "rows"  # the form of the laws of tables and embeddings
# In that form, a term is a column, and its equation is one of these aspects of it.
MEAN, SPREAD, RELATION, GAPS = "mean", "spread", "relation", "gaps"
NEW_CATEGORIES, SHARE, LABEL_LAW = "new categories", "share of ", "law of the label"
