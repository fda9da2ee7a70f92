"""The script that Streamlit runs. Start it with `geneval`, which sets the privacy options."""

from geneval_dashboard.shell import show

show()
