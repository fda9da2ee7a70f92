"""What this is, and worked examples."""

from __future__ import annotations

import streamlit as st

from geneval_core.runs.examples import worked_examples

from .. import session, widgets


def show() -> None:
    st.title("Does the new data obey the same laws?", anchor=False)
    widgets.lead(
        "You give the source, which your model was built on, and the target, the new data."
    )
    widgets.lead(
        "GenEval recovers the law behind each recording, photograph or row, and draws a bound "
        "around 95% of the source's."
    )
    widgets.lead(
        "You learn which target samples fall outside, what changed, and which source to train on."
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Check your own data", type="primary"):
            session.go_to("data")
        widgets.quiet("It stays on this machine.")

    st.header("Or open a worked example", anchor=False)
    examples = worked_examples()
    for column, example in zip(st.columns(len(examples), border=True), examples, strict=True):
        with column, st.container(height="stretch", vertical_alignment="distribute"):
            with st.container(gap="xsmall"):
                st.subheader(example.title, anchor=False)
                widgets.quiet(example.label)
                widgets.text(example.question)
            if st.button(example.action, width="stretch"):
                session.start_run(example.job)
