"""What the Model page asks for: the label, the predictions, and embeddings."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import streamlit as st

from geneval_core.errors import InputError
from geneval_core.runs.access import permitted_path
from geneval_core.runs.job import Job
from geneval_core.runs.store import Run
from geneval_core.runs.uploads import new_upload_folder, save_upload
from geneval_core.settings import Settings, is_backbone_file

from . import widgets

_NONE = "none"
_FIELDS = {
    "label": ("Label", "What the model predicts. The sources need it; the targets do not."),
    "prediction": ("Prediction", "The predicted class, or the probability of the second of two."),
    "confidence": ("Confidence", "Optional: the probability of the predicted class."),
}


def detected_job(run: Run) -> Job:
    """The run's job, with the columns whose names say what they are."""
    job, columns = run.job(), _columns(run.id)
    found = {f: f for f in _FIELDS if f in columns and not getattr(job.settings, f)}
    return replace(job, settings=replace(job.settings, **found))  # type: ignore[arg-type]


def accuracy_form(run: Run, job: Job) -> Job | None:
    """The job to start, once the form is sent."""
    chosen = {}
    with st.form(f"model {run.id}", border=False):
        for column, (field, (title, hint)) in zip(st.columns(3), _FIELDS.items(), strict=True):
            current = getattr(job.settings, field) or _NONE
            options = list(dict.fromkeys([_NONE, *_columns(run.id), current]))
            picked = column.selectbox(title, options, options.index(current), help=hint)
            chosen[field] = None if picked == _NONE else picked
        files = st.file_uploader(
            "Or a file of predictions: a row a sample, in order, or with their ids or file names",
            accept_multiple_files=True,
        )
        if not st.form_submit_button("Estimate the accuracy", type="primary"):
            return None
    # A column that is no longer named must not turn into a factor.
    settings = replace(job.settings, ignore=job.settings.ignore + _dropped(job, chosen), **chosen)  # type: ignore[arg-type]
    return replace(job, settings=settings, study="accuracy", predictions=_saved(files, "target"))


def embeddings_form(run: Run, of_images: bool) -> Job | None:
    job = run.job()
    with st.form(f"embeddings {run.id}", border=False):
        backbone = ""
        if of_images:
            hint = "A timm model, such as resnet18, or the path of an ONNX file"
            backbone = st.text_input("Backbone", placeholder=hint).strip()
        source, target = (
            column.file_uploader(f"Embeddings of the {role}", accept_multiple_files=True)
            for column, role in zip(st.columns(2), ("sources", "targets"), strict=True)
        )
        if not st.form_submit_button("Check the embeddings"):
            return None
    if backbone:
        try:
            backbone = str(permitted_path(backbone)) if is_backbone_file(backbone) else backbone
        except InputError as error:
            widgets.error(str(error))
            return None
        return replace(job, settings=replace(job.settings, backbone=backbone))
    if not (source and target):
        widgets.error(
            "Give the embeddings of both sides: a table or an array, with a row a sample."
        )
        return None
    settings = Settings(kind="embeddings", alpha=job.settings.alpha, seed=job.settings.seed)
    return Job(_saved(source, "source"), _saved(target, "target"), settings)


def _dropped(job: Job, chosen: dict[str, str | None]) -> tuple[str, ...]:
    return tuple(name for name in job.settings.outcomes if name not in chosen.values())


def _saved(files: list, role: str) -> tuple[Path, ...]:
    """In the order of their upload, which for predictions is the order of the domains."""
    folder, saved = new_upload_folder(role), []
    for file in files or ():
        saved.append(save_upload(folder, file.name, file))
    return tuple(saved)


@st.cache_resource(max_entries=16, show_spinner="Reading the columns…")
def _columns(run_id: str) -> tuple[str, ...]:
    from geneval_core.studies.preview import label_columns, preview_paths, preview_simulation

    job = Run(run_id).job()
    names: list[str] = []
    try:
        if job.settings.labels:
            return label_columns(Path(job.settings.labels))
        for origin in (job.sources[0], job.targets[0]):
            if isinstance(origin, Path):
                names += preview_paths([origin], replace(job.settings, domain=None)).names
            else:
                names += preview_simulation(origin, job.settings).names
    except InputError as error:  # the files have gone since the check
        widgets.warning(str(error))
    return tuple(dict.fromkeys(names))
