"""A folder of its own: Streamlit would run the files of a `pages` beside its script as scripts."""
