"""The main jobs as functions. The commands call these, and results are stored and cached as theirs are."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from bitext import Corpus, Dataset, InputError
from bitext.checks import require_aligned
from bitext.datasets import NAMED_SETS, load_dataset, load_facts, load_pairs
from bitext.marks import corpus_without_marks
from bitext.readers import Reading, ReadOptions
from bitext.splits import hold_out, sample
from lems_analysis.breakdown import breakdown_columns, require_breakdown
from lems_app.experiments.group.choice import Choice
from lems_app.experiments.group.request import GroupRequest
from lems_app.experiments.held_out import HeldOutScores
from lems_app.experiments.inspection import KIND, Inspection
from lems_app.experiments.new_test_set import EvaluationRequest, numbered_pairs
from lems_app.experiments.request import InProcess, Runner
from lems_app.experiments.runs import Run, RunRequest
from lems_app.experiments.stages import Recipe
from lems_app.experiments.study.design import (
    DEFAULT_COUNTS,
    DEFAULT_SEEDS,
    Arm,
    checked_counts,
    checked_variants,
)
from lems_app.store import Store
from lems_app.store.archive import export_run, import_run
from lems_core.config import VARIANTS, LEMSConfig
from lems_core.geo import Geobase

if TYPE_CHECKING:
    from lems_app.experiments.study.stored import Study
    from lems_app.jobs.slurm import Cluster
    from lems_core import LEMS

Files = str | Path | Sequence[str | Path]  # a data set's name, one file, or two line-aligned files
Data = Files | Dataset | Iterable[tuple[str, str]]


@dataclass(frozen=True, kw_only=True)
class Training:
    """What `train` and `study` both take, beside the settings that `lems settings` lists."""

    preset: str = "default"
    dev: Files = ()
    test: Files = ()
    facts: str | Path | None = None
    limit: int | None = None  # of training pairs
    name: str | None = None
    device: str = "auto"
    options: ReadOptions = ReadOptions()


def train(data: Data, *, store: Store | None = None, runner: Runner | None = None, **settings: Any) -> Run:
    """Train and score a model, as `lems train` does. `settings` are a model's, or those of `Training`."""
    store, runner = store or Store(), runner or InProcess()
    recipe, training = _recipe(data, settings, store, runner)
    return Run(store, runner.carry_out(store, RunRequest(recipe, training.name)), training.device)


def train_filter(
    run: Run | Inspection | str | Path,
    query: str,
    *,
    planned: bool = False,
    epochs: int | None = None,
    name: str | None = None,
    store: Store | None = None,
    runner: Runner | None = None,
) -> Run:
    """Add a filter for the sentences that fit a search, as `lems train-filter` does. The result is a new run.

    `query` may also be the label of one of its `slices`. `planned` says that the group was chosen
    without looking at held-out scores.
    """
    opened, runner = (
        run if isinstance(run, Run | Inspection) else open(run, store=store),
        runner or InProcess(),
    )
    if not isinstance(opened, Inspection):
        opened.store.find(opened.manifest.id, "run")  # says what it is instead
    with opened.store.in_use():
        choice = Choice.matching(opened.view(), query, planned)
        request = GroupRequest.of(choice, name, epochs)
        _announce_download(choice.run.download, runner)
        return Run(opened.store, runner.carry_out(opened.store, request), request.device)


def study(
    data: Data,
    *,
    filters: Iterable[int] = DEFAULT_COUNTS,
    seeds: int = DEFAULT_SEEDS,
    variants: Iterable[str] = VARIANTS,
    compare: Iterable[Mapping[str, Any]] = (),
    by: str | None = None,
    workers: int | None = None,
    cluster: "Cluster | None" = None,
    store: Store | None = None,
    runner: Runner | None = None,
    **settings: Any,
) -> "Study":
    """Compare filter counts, as `lems study` does. Each of `compare` is an arm's changed settings.

    `by` names a column. The result's `table` then has the test scores for each of its values.
    """
    from lems_app.experiments.study.power import power_note
    from lems_app.experiments.study.request import StudyRequest
    from lems_app.experiments.study.stored import Study
    from lems_app.jobs.slurm import SlurmStudy

    store, runner = store or Store(), runner or InProcess()
    if "variant" in settings:
        raise InputError("A study tries several variants. Name them with `variants`.")
    counts, kinds = (
        checked_counts([filters] if isinstance(filters, int) else filters),
        checked_variants(variants),
    )
    arms = tuple(Arm.of(**changes) for changes in compare)
    recipe, training = _recipe(data, settings | {"filters": counts[-1]}, store, runner, cluster)
    request = StudyRequest(recipe, counts, seeds, kinds, arms, training.name, workers)
    dataset = store.dataset(recipe.data)
    request = request.with_groups(dataset.train)
    request.check(store)
    if by:
        columns = dataset.last_split.columns
        require_breakdown({name: columns[name] for name in breakdown_columns(columns)}, by)
        if request.finished(store) and not Study(store, store.find(request.id)).report.rows[0].breakdowns:
            request = replace(request, needs_breakdowns=True)
    if not request.finished(store) and (note := power_note(dataset, request.filters, seeds)):
        runner.say(note)
    manifest = runner.carry_out(store, SlurmStudy(request, cluster.sbatch) if cluster else request)
    return Study(store, manifest, by)


def evaluate(
    run: Run | str | Path,
    data: Data,
    *,
    split: str | None = None,
    keep: str | None = None,
    by: str | None = None,
    device: str = "auto",
    options: ReadOptions = ReadOptions(),
    store: Store | None = None,
    runner: Runner | None = None,
) -> HeldOutScores:
    """Score a run on a whole file, or on a split of a data set. `keep` stores the outputs under that name.

    `by` names a column, each of whose values gets its own scores.
    """
    store, runner = run.store if isinstance(run, Run) else store or Store(), runner or InProcess()
    name, pairs = _test_pairs(data, split, options, runner)
    if by:
        require_breakdown(pairs.columns, by)
    if keep is None:
        fitted = (run.model if isinstance(run, Run) else open_model(run, device, store, runner)).fitted
        fitted.require_lengths(pairs)
        references = fitted.scorer.references(pairs)
        if references[0] != pairs.targets:
            runner.say("The references are spelt unlike the training targets, and are respelt to match.")
        signatures = fitted.scorer.signatures(references)
        return HeldOutScores.of(
            fitted.scored(pairs).statistics, fitted.scorer.main, signatures, pairs, fitted.train, by
        )
    with store.in_use():
        run = run if isinstance(run, Run) else _trained(run, device, store, runner)
        request = EvaluationRequest.of(store, run.manifest, pairs, name, keep, device)
        kept = Inspection(store, runner.carry_out(store, request))
    [outputs] = kept.evaluation.systems.values()
    scores = HeldOutScores.of(
        outputs.statistics, run.metric, kept.evaluation.signatures, pairs, run.dataset.train, by
    )
    return replace(scores, kept=kept)


def open(run: str | Path, *, device: str = "auto", store: Store | None = None) -> Any:
    """Any stored result, by its name, id or folder. An exported file is imported first."""
    store = store or Store()
    if os.path.isfile(run) and all(str(run) not in (each.id, each.name) for each in store.manifests()):  # noqa: PTH113
        with Path(run).open("rb") as file:
            manifest = import_run(store, file, str(run))
    else:
        manifest = store.find(run)
    if manifest.kind == "study":
        from lems_app.experiments.study.stored import Study

        return Study(store, manifest)
    if manifest.kind == "traam":
        from lems_app.experiments.traam.run import TraamRun

        return TraamRun(store, manifest)
    return Inspection(store, manifest) if manifest.kind == KIND else Run(store, manifest, device)


def export(run: Run | str | Path, to: str | Path, *, store: Store | None = None) -> None:
    """As `lems export` does: to one file, or for a run also to a folder, whose name ends in a slash."""
    from lems_app.experiments.export import export_folder

    store = run.store if isinstance(run, Run) else store or Store()
    manifest = run.manifest if isinstance(run, Run) else store.find(run)
    if str(to).endswith(("/", os.sep)) or (manifest.kind == "run" and Path(to).is_dir()):
        export_folder(Run(store, store.find(manifest.id, "run")), Path(to))
    else:
        export_run(store, manifest, Path(to))


def open_model(run: str | Path, device: str, store: Store, runner: Runner) -> "LEMS":
    """A run's, or one that `LEMS.save` wrote."""
    if os.path.isfile(Path(run, "model.json")):  # noqa: PTH113 - Path.is_file raises on an overlong name
        from lems_core import LEMS

        return LEMS.load(run, device)
    return _trained(run, device, store, runner).model


def exported_model(path: Path, device: str) -> "LEMS":
    """It leaves the user's store as it is."""
    with TemporaryDirectory() as scratch:
        return _trained(path.absolute(), device, Store(scratch, shipped=None), InProcess()).model


def _trained(run: str | Path, device: str, store: Store, runner: Runner) -> Run:
    opened = open(run, device=device, store=store)
    store.find(opened.manifest.id, "run")  # says what it is instead
    _announce_download(opened.download, runner)
    return opened


def _recipe(
    data: Data, settings: dict[str, Any], store: Store, runner: Runner, cluster: "Cluster | None" = None
) -> tuple[Recipe, Training]:
    from lems_core.backbone import backbone_class

    ours = Training.__dataclass_fields__.keys()
    training = Training(**{name: value for name, value in settings.items() if name in ours})
    config = LEMSConfig.preset(
        training.preset, **{name: value for name, value in settings.items() if name not in ours}
    )
    dataset = _dataset(data, training, training.limit or config.most_pairs, runner)
    stage = store.put_dataset(dataset)
    recipe = (
        cluster.recipe(store, stage, config) if cluster else Recipe.of(store, stage, config, training.device)
    )
    backbone = backbone_class(config)
    for caution in backbone.cautions(recipe.config, list(dataset.splits.values())):
        runner.say(f"Warning: {caution}")
    for note in backbone.notes(recipe.config, dataset.train):
        runner.say(note)
    _announce_download(backbone.download(recipe.config), runner)
    return recipe, training


def _dataset(data: Data, training: Training, limit: int | None, runner: Runner) -> Dataset:
    given = _files_or_pairs(data.train if isinstance(data, Dataset) else data)
    if not isinstance(given, Corpus):
        dev, test = _names(training.dev), _names(training.test)
        dataset = load_dataset(
            given, dev=dev, test=test, options=training.options, limit=limit, report=runner.say
        )
    elif training.dev or training.test:
        raise InputError("`dev` and `test` go with files. To give your own splits, make a bitext.Dataset.")
    else:
        if not isinstance(data, Dataset):
            require_aligned(Reading.whole(given, "the list"), training.options.allow_shifted)
            data = Dataset(name="pairs", facts=None, **hold_out(corpus_without_marks(given), ["dev", "test"]))
        dataset = replace(data, train=sample(data.train, limit or len(data.train)))
    if not training.facts:
        return dataset
    facts = load_facts(training.facts)
    Geobase.from_text(facts)  # refuse a faulty file before the training, not after it
    return replace(dataset, facts=facts)


def _test_pairs(data: Data, split: str | None, options: ReadOptions, runner: Runner) -> tuple[str, Corpus]:
    given = data if isinstance(data, Dataset) else _files_or_pairs(data)
    if isinstance(given, list) and len(given) == 1 and given[0] in NAMED_SETS:
        given = load_dataset(given, options=options, report=runner.say)
    if isinstance(given, Dataset):
        if (split := split or "test") not in given.splits:
            raise InputError(f"{given.name} has no {split} split. Choose from: {', '.join(given.splits)}.")
        return given.name, given.splits[split]
    if split:
        raise InputError("--split is for a named data set. A file is scored whole.")
    if isinstance(given, Corpus):
        require_aligned(Reading.whole(given, "the list"), options.allow_shifted)
        return "pairs", given
    return Path(given[0]).name, numbered_pairs(load_pairs(given, options, runner.say))


def _files_or_pairs(data: Any) -> list[str] | Corpus:
    if isinstance(data, str | Path):
        return [str(data)]
    rows = (
        data
        if isinstance(data, Corpus)
        else list(data.itertuples(index=False) if hasattr(data, "itertuples") else data)
    )
    if isinstance(rows, list) and rows and all(isinstance(row, str | Path) for row in rows):
        return _names(rows)
    if not len(rows) or not all(
        len(row) == 2 and all(isinstance(text, str) and text.strip() for text in row) for row in rows
    ):
        raise InputError(
            "Give a data set's name, a file, or pairs of a source and a target, each with some text."
        )
    return Corpus.of(rows)


def _names(files: Files) -> list[str]:
    return [str(files)] if isinstance(files, str | Path) else [*map(str, files)]


def _announce_download(download: str | None, runner: Runner) -> None:
    if download:
        runner.say(f"This downloads {download}, once.")
