"""The sections of the Data page. Each edits its part of the draft."""
