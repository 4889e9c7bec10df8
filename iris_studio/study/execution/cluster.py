"""A study's tasks on a Dask cluster that the user names.

Workers need no shared disk. Images and boundaries travel inside tasks, which the scheduler keeps, so whatever a lost
worker held is made again. Names of files and of people stay here.
"""

from __future__ import annotations

import asyncio
import logging
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import cache, lru_cache, partial
from itertools import islice
from typing import Any

import numpy as np

from iris_studio import __version__
from iris_studio.analysis.paired_counts import PairedCounts, PairedSystems
from iris_studio.analysis.scenario import Scenario
from iris_studio.analysis.templates import Encoded, encode_entries
from iris_studio.base.errors import StudioError
from iris_studio.base.parallel import Progress
from iris_studio.formats.images import decode_image
from iris_studio.geometry.distortions import UNDISTORTED, Distortion
from iris_studio.geometry.segmentation import Entry, usable
from iris_studio.recognition.matcher import Encoder, Matcher
from iris_studio.recognition.pairs.blocks import Share, Side, row_blocks, tally_pairs
from iris_studio.recognition.pairs.ranks import Ranking
from iris_studio.recognition.pairs.reducers import Tally
from iris_studio.study.execution.engine import Engine, Material, needs
from iris_studio.study.execution.measurement import Measurement, Sides, sides_of
from iris_studio.study.points import Trial

CONNECT_SECONDS = 10
WORKER_SECONDS = 60
"""How long a cluster may be without workers."""
_PARCEL_IMAGES, _PARCEL_BYTES = 128, 4 << 20
_KEPT_SIDES = 32


class Cluster:
    """A connection. Its errors are StudioErrors that name the address."""

    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError as error:
            raise StudioError("A cluster needs Dask: install iris-studio[cluster].") from error
        self.address = address = address.strip()
        if not address.rpartition(":")[2].isdigit():
            raise StudioError(f"“{address}” is not a scheduler's address, such as tcp://host:8786.")
        self._dask: Any = distributed
        logging.getLogger("distributed.client").addFilter(_worth_logging)
        try:
            self._client = self._dask.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise StudioError(f"{address}: no Dask scheduler answers there ({error}).") from error
        self._checked: set[str] = set()
        self._worker_seen = time.monotonic()

    def close(self) -> None:
        self._client.close()

    def threads(self, progress: Progress) -> int:
        """The number of the workers' threads, once there are any."""
        while not (count := self._look_at_workers()):
            progress(0, 1)
            time.sleep(0.2)
        return count

    def submit(self, function: Callable[..., Any], *futures: Any, **constants: Any) -> Any:
        """Constants go inside the function, where Dask does not search them for tasks."""
        with self._named_errors():
            key = f"{function.__name__.strip('_')}-{uuid.uuid4().hex}"
            return self._client.submit(partial(function, **constants), *futures, key=key)

    def upload(self, value: object) -> Any:
        return self.submit(_itself, value=value)

    def finished(self, futures: Iterable[Any], count: int, progress: Progress) -> Iterator[tuple[int, Any]]:
        """(index, result) as tasks end. Futures are drawn only a little ahead, so a cancel leaves little running."""
        queue, done = enumerate(futures), 0
        running: dict[Any, int] = {}
        while done < count:
            progress(done, count)
            room = 2 * self.threads(lambda *_: progress(done, count)) + 2 - len(running)  # noqa: B023
            running |= {future: index for index, future in islice(queue, max(room, 0))}
            with self._named_errors(), self._client.as_current(), suppress(TimeoutError):
                self._dask.wait(list(running), timeout=0.2, return_when="FIRST_COMPLETED")
            for future in [future for future in running if future.done()]:
                # A result that was lost with its worker is not done after all.
                with self._named_errors(), suppress(TimeoutError):
                    result = future.result(timeout=CONNECT_SECONDS)
                    done += 1
                    yield running.pop(future), result

    def tally(self, matcher: Matcher, side: Side, progress: Progress) -> tuple[Tally, Ranking | None]:
        """As `tally_and_rank`. The matcher is sent once, since outside scores lie inside it."""
        shares = min(4 * self.threads(progress), len(row_blocks([matcher], len(side))))
        sent = self.upload(matcher), self.upload(side)
        futures = (self.submit(_tally, *sent, share=(share, shares)) for share in range(shares))
        total, ranking = Tally.empty(matcher.feature.levels), _ranking(side)
        for _, (part, ranks) in self.finished(futures, shares, progress):
            total.add(part)
            if ranking:
                # Each probe is ranked in one share, and is 0 in the others.
                ranking.ranks += ranks
        return total, ranking

    def _look_at_workers(self) -> int:
        with self._named_errors():
            workers = self._client.nthreads()
            if new := [worker for worker in workers if worker not in self._checked]:
                for worker, version in self._client.run(_version_probe(), workers=new, on_error="ignore").items():
                    if version != __version__:
                        has = f"has Iris Studio {version}" if version else "lacks Iris Studio"
                        raise StudioError(f"The worker {worker} {has}. Install version {__version__} there.")
                    self._checked.add(worker)
        if workers:
            self._worker_seen = time.monotonic()
        elif time.monotonic() - self._worker_seen > WORKER_SECONDS:
            raise StudioError(f"{self.address}: the cluster has had no workers for {WORKER_SECONDS} seconds.")
        return sum(workers.values())

    @contextmanager
    def _named_errors(self) -> Iterator[None]:
        try:
            yield
        except (OSError, CancelledError, self._dask.KilledWorker, self._dask.client.ClosedClientError) as error:
            raise StudioError(f"{self.address}: the cluster failed ({error}).") from error


class ClusterEngine(Engine):
    """Undistorted comparisons go by block of pairs, and sweeps by point."""

    def __init__(self, material: Material, address: str) -> None:
        super().__init__(material)
        self._cluster = Cluster(address)
        largest = max((location.size for location in material.contents.locations), default=1)
        size = max(1, min(_PARCEL_IMAGES, _PARCEL_BYTES // max(largest, 1)))
        images = material.images
        self._parcels = [tuple(images[start : start + size]) for start in range(0, max(len(images), 1), size)]
        self._images = cache(self._upload_images)
        self._boundaries = cache(self._upload_boundaries)

    def close(self) -> None:
        self._cluster.close()

    def encode(
        self, layer: str, encoders: Sequence[Encoder], progress: Progress, distortion: Distortion = UNDISTORTED
    ) -> Sides:
        self._cluster.threads(progress)
        ((_, encoded),) = self._cluster.finished([self._encoded(layer, encoders, distortion)], 1, progress)
        return encoded

    def verified(self, scenario: Scenario, progress: Progress) -> None:
        """What the cache lacked would be worked out here, and not on the cluster."""

    def tally(self, matcher: Matcher, side: Side, progress: Progress) -> tuple[Tally, Ranking | None]:
        return self._cluster.tally(matcher, side, progress)

    def count(self, systems: PairedSystems, progress: Progress) -> PairedCounts:
        cluster = self._cluster
        shares, sent = min(2 * cluster.threads(progress), len(systems.blocks())), cluster.upload(systems)
        futures = (cluster.submit(PairedSystems.count, sent, share=(share, shares)) for share in range(shares))
        return sum((part for _, part in cluster.finished(futures, shares, progress)), systems.nothing())

    def measure(self, trials: Sequence[Trial], progress: Progress) -> Iterator[tuple[Trial, Measurement]]:
        encoders = needs(trials)

        @lru_cache(maxsize=_KEPT_SIDES)
        def encoded(layer: str, distortion: Distortion) -> Any:
            return self._encoded(layer, encoders[layer, distortion], distortion)

        def submit(trial: Trial) -> Any:
            sides = (encoded(trial.layer, distortion) for distortion in dict.fromkeys((trial.first, trial.second)))
            return self._cluster.submit(_measure, *sides, matcher=trial.matcher)

        for index, measured in self._cluster.finished(map(submit, trials), len(trials), progress):
            yield trials[index], measured

    def _encoded(self, layer: str, encoders: Sequence[Encoder], distortion: Distortion) -> Any:
        submit = self._cluster.submit
        parts = [
            submit(_encode, self._images(parcel), self._boundaries(layer, parcel), by=distortion, encoders=encoders)
            for parcel in self._parcels
        ]
        return submit(sides_of, *parts, protocol=self.material.protocol)

    def _upload_images(self, parcel: tuple[int, ...]) -> Any:
        store, contents = self.material.project.store, self.material.contents
        files = {image: (store.data(contents, image), contents.images[image].white) for image in parcel}
        return self._cluster.submit(_decode, files=files)

    def _upload_boundaries(self, layer: str, parcel: tuple[int, ...]) -> Any:
        # A failure's reason may name a file.
        entries = self.material.entries(layer, parcel)
        return self._cluster.upload({image: usable(entry) for image, entry in entries.items()})


def _worth_logging(record: logging.LogRecord) -> bool:
    """Closing a client that has lost its scheduler logs a long traceback, which would bury our message."""
    return not (record.exc_info and record.exc_info[0] is asyncio.CancelledError)


def _version_probe() -> Callable[[], str | None]:
    """A nested function travels whole, so it also runs on a worker that lacks this package."""

    def probe() -> str | None:
        try:
            import iris_studio
        except ImportError:
            return None
        return iris_studio.__version__

    return probe


def _itself(value: object) -> object:
    return value


def _decode(files: dict[int, tuple[bytes, float]]) -> dict[int, np.ndarray]:
    return {image: decode_image(data, "an image", white) for image, (data, white) in files.items()}


def _encode(
    images: dict[int, np.ndarray], entries: dict[int, Entry | None], by: Distortion, encoders: Sequence[Encoder]
) -> Encoded:
    return encode_entries(images.__getitem__, entries, encoders, by, threads=1)


def _ranking(side: Side) -> Ranking | None:
    return None if side.protocol.gallery is None else Ranking(side.protocol)


def _tally(matcher: Matcher, side: Side, *, share: Share) -> tuple[Tally, np.ndarray | None]:
    ranking = _ranking(side)
    return tally_pairs(matcher, side, share=share, ranking=ranking), ranking.ranks if ranking else None


def _measure(*encodings: Sides, matcher: Matcher) -> Measurement:
    first, *others = (encoded[matcher.encoder] for encoded in encodings)
    other = others[0] if others else None
    return Measurement.of(tally_pairs(matcher, first, other, share=(0, 1)), first, other)
