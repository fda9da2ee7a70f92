"""What this is, and worked examples."""

from __future__ import annotations

import streamlit as st

from geneval_core.runs.examples import worked_examples

from .. import session, widgets


def show() -> None:
    st.title("Does the new data obey the same laws?")
    widgets.lead(
        "GenEval recovers the laws of the source, the data that your model was built on: "
        "recordings, images, tables or embeddings."
    )
    widgets.lead(
        "It draws a bound that holds 95% of them, and checks the new data, the target, against it."
    )
    widgets.lead(
        "You learn which samples fall outside and which term or column changed. "
        "Your data stays on this machine."
    )
    if st.button("Check your own data", type="primary"):
        session.go_to("data")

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
