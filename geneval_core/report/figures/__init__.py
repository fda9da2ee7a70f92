"""Result objects to Plotly figures."""
