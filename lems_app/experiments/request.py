"""What every experiment offers, so that it can run here, in a detached worker or on a cluster."""

import sys
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Protocol, Self

from fitting import Monitor, Progress
from lems_app.store import Manifest, Store


class Request(Protocol):
    """A worker rebuilds it from `to_json()`, and from its class's line in `lems_app.jobs.job.REQUESTS`."""

    kind: ClassVar[str]

    @property
    def id(self) -> str:
        """The id of the manifest that it makes. Requests with one id are one job."""

    def title(self, store: Store) -> str:
        """What its job is listed as."""

    @property
    def device(self) -> str:
        """Jobs on one device take turns."""

    def to_json(self) -> dict[str, Any]: ...

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> Self: ...

    def finished(self, store: Store) -> bool:
        """Whether its manifest and its stages are all there."""

    def run(self, store: Store, monitor: Monitor) -> Manifest:
        """Do what is left to do. This may be killed at any moment, and called again."""


class Runner(Protocol):
    """Tells the user what is going on, and gets a request done. The command line's runs it as a job."""

    def say(self, message: str) -> None: ...

    def carry_out(self, store: Store, request: Request) -> Manifest: ...


class InProcess:
    """The library's runner."""

    def say(self, message: str) -> None:
        print(message, file=sys.stderr)

    def carry_out(self, store: Store, request: Request) -> Manifest:
        announced = set()

        def announce(progress: Progress) -> None:
            if progress.task not in announced:
                announced.add(progress.task)
                self.say(progress.task)

        with store.in_use():
            return request.run(store, Monitor(report=announce))


@dataclass(frozen=True)
class FlatRecord:
    """The JSON form of a request whose fields are all plain values."""

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> Self:
        return cls(**record)


def name_for(store: Store, run_id: str, given: str | None, default: str) -> str:
    """A result keeps the name that it has, unless the user gives another."""
    return given or (earlier.name if (earlier := store.get(run_id)) else default)


def default_name(dataset: str, *traits: str) -> str:
    """What a result is called unless the user says: its data, then each trait that is not empty."""
    stem = dataset.partition(".")[0][:60].strip().replace(" ", "-")
    return "-".join(filter(None, [stem, *traits]))
