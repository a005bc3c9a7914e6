"""The graph's edges, which follow from what each stage reads and writes."""

from collections.abc import Iterator

import sqlalchemy as sa

from dga_platform.pipeline.graphs import STAGES
from dga_platform.pipeline.stage import Dataset, Stage
from dga_platform.warehouse import catalog
from dga_platform.warehouse.tables import intake, journal, operations

# The platform's own records, which any stage may touch.
BOOKKEEPING = {
    *(intake.IMPORTS, intake.IMPORT_REPEATS, intake.INBOX_FILES, intake.REJECTED_ROWS, intake.COLUMN_MAPPINGS),
    *(journal.JOURNAL, journal.OUTBOX, journal.PROBLEMS),
    *(operations.CHANGES, operations.STAGE_DAYS, operations.STAGE_RUNS, operations.WAREHOUSE_STATE),
    *(operations.QUALITY_RESULTS, operations.QUARANTINED_ROWS, operations.PIPELINE_HEALTH),
}


def beneath(dataset: Dataset) -> Iterator[Dataset]:
    """The dataset, and all that it shows if it is a view."""
    yield dataset
    for source in catalog.sources(dataset) if isinstance(dataset, sa.Table) else ():
        yield from beneath(source)


def writers(dataset: Dataset) -> list[Stage]:
    return [stage for stage in STAGES if any(dataset is each for each in stage.writes)]


def waited_for(stage: Stage) -> list[str]:
    """The stages that must have succeeded first. What people rely on waits for no optional stage."""
    feeding = {writer.name for read in stage.reads for each in beneath(read) for writer in writers(each)}
    return [
        other.name
        for other in STAGES
        if other.name in feeding
        and other is not stage
        and other.graph == stage.graph
        and (stage.is_optional or not other.is_optional)
    ]


def other_datasets() -> list[Dataset]:
    """The published tables and views, and the stored models, that share no stage's name."""
    models = [each for stage in STAGES for each in stage.writes if not isinstance(each, sa.Table)]
    named = {stage.name for stage in STAGES}
    datasets: list[Dataset] = [*catalog.published(), *models]
    return [each for each in datasets if each.name not in named]


def parents_of_stage(stage: Stage) -> set[str]:
    """An optional stage is reached only through what it stores, so that its failure stops nothing."""
    others, own = {each.name for each in other_datasets()}, {each.name for each in stage.writes}

    def nearest(dataset: Dataset) -> Iterator[str]:
        if dataset.name in others:
            yield dataset.name
        elif isinstance(dataset, sa.Table):
            for source in catalog.sources(dataset):
                yield from nearest(source)

    return {*waited_for(stage), *(name for read in stage.reads for name in nearest(read))} - own


def parents_of(dataset: Dataset) -> set[str]:
    assets = {each.name for each in (*STAGES, *other_datasets())}
    sources = catalog.sources(dataset) if isinstance(dataset, sa.Table) else []
    shown = ({each.name} if each.name in assets else parents_of(each) for each in sources)
    return {writer.name for writer in writers(dataset)}.union(*shown)


def group_of(dataset: Dataset) -> str:
    graphs = [writer.graph for each in beneath(dataset) for writer in writers(each)]
    return graphs[0] if graphs else "records"
