"""Replays a timeline of Pumice's tasks on any number of cores.

The timeline comes from PUMICE_DEBUG=trace,serial-tasks: the driver cuts and plans its work for PUMICE_THREADS threads,
but runs every task on the queue's thread, so that each is timed undisturbed. It shows what each task waited for:

    offer    so many of a job's items may start, while the queue's thread goes on
    finish   all may, on so many threads; the queue's thread works on the job too, and waits for it
    wake     so many sleeping workers are called, and "dismiss" sends them back

The replay hands a job's tasks, in order, to whichever of its threads is free first, as the driver does. Times are in
microseconds. Cores are taken to be equal and independent: memory bandwidth and shared caches are left out."""

import bisect
import collections
import heapq
import json
import math
from dataclasses import dataclass, field
from pathlib import Path

CALLS = ("offer", "finish")


@dataclass(frozen=True)
class Span:
    name: str
    thread: int
    start: float
    duration: float
    number: int
    job: int

    @property
    def end(self) -> float:
        return self.start + self.duration

    @property
    def is_task(self) -> bool:
        return self.job != 0 and self.name not in CALLS


def read_timeline(path: Path) -> list[Span]:
    """In the order in which the spans began."""
    events = json.loads(path.read_text())["traceEvents"]
    spans = [Span(event["name"], event["tid"], event["ts"], event["dur"], event["args"]["n"], event["args"]["job"])
             for event in events if event["ph"] == "X"]
    return sorted(spans, key=lambda span: (span.start, -span.duration))


@dataclass(frozen=True)
class Costs:
    call: float  # For the thread that wakes a worker.
    wake: float  # From then until that worker can steal.
    steal: float  # From the start of a job until a worker on duty has its first task.
    take: float  # For the next task from a job's counter. One thread does that at a time.
    join: float  # From the end of a job's last task until its queue goes on.


def measure_costs(timelines: list[list[Span]]) -> Costs:
    """From real runs on two threads, in which workers were found both asleep and on duty."""
    seen: dict[str, list[float]] = collections.defaultdict(list)
    for spans in timelines:
        tasks = collections.defaultdict(list)
        for span in spans:
            if span.is_task:
                tasks[span.job].append(span)
        wakes = [span for span in spans if span.name == "wake"]
        seen["call"] += [wake.duration for wake in wakes]
        offered = {span.job for span in spans if span.name == "offer"}
        for call in spans:
            helped = [task for task in tasks[call.job] if task.thread != call.thread]
            if call.name != "finish" or call.job in offered or not helped:
                continue
            wake = next((wake for wake in wakes if call.start <= wake.start < call.end), None)
            seen["wake" if wake else "steal"].append(helped[0].start - (wake.end if wake else call.start))
            seen["take"] += [later.start - earlier.end for earlier, later in zip(helped, helped[1:])]
            seen["join"].append(call.end - max(task.end for task in tasks[call.job]))
    names = ("call", "wake", "steal", "take", "join")
    if not all(seen[name] for name in names):
        raise ValueError("no second thread took part, so its costs cannot be measured; two free cores are needed")
    # A worker often wakes on the caller's own core, which is quick and no help. The slow cases are the real ones.
    shares = {"call": 0.9, "wake": 0.9}
    return Costs(*(sorted(seen[name])[int(len(seen[name]) * shares.get(name, 0.5))] for name in names))


@dataclass
class Prediction:
    """Of one submission."""
    time: float = 0
    # What the queue's thread spends that time on: "serial", and the jobs that it waits for, by name.
    path: collections.Counter[str] = field(default_factory=collections.Counter)
    longest_task: float = 0


class Replay:
    def __init__(self, costs: Costs) -> None:
        self.costs = costs
        self.now = 0.0  # On the queue's thread.
        self.workers: list[float] = []  # When each that is on duty will be free.
        self.offers: dict[int, list[tuple[int, float]]] = collections.defaultdict(list)  # By job: how many, and when.

    def run(self, spans: list[Span]) -> list[Prediction]:
        queues = collections.Counter(span.thread for span in spans if span.name == "submission")
        own = [span for span in spans if span.thread == queues.most_common(1)[0][0]]
        predictions = []
        index = 0
        while index < len(own):
            inner = self._inside(own, index)
            if own[index].name == "submission":
                predictions.append(self._submission(own[index], inner))
            elif own[index].name == "dismiss":
                self._change_workers(own[index], self.now)
            index += 1 + len(inner)
        return predictions

    @staticmethod
    def _inside(spans: list[Span], outer: int) -> list[Span]:
        limit = outer + 1
        while limit < len(spans) and spans[limit].start < spans[outer].end:
            limit += 1
        return spans[outer + 1:limit]

    def _submission(self, submission: Span, spans: list[Span]) -> Prediction:
        prediction = Prediction()
        start = self.now
        recorded = submission.start  # How far the timeline has been accounted for.
        index = 0
        while index < len(spans):
            span = spans[index]
            index += 1
            if span.name not in (*CALLS, "wake", "dismiss"):
                continue
            self.now += span.start - recorded
            recorded = span.end
            if span.name == "offer":
                self._offer(span)
            elif span.name == "finish":
                inner = self._inside(spans, index - 1)
                index += len(inner)
                self._call(span, inner, prediction)
            else:
                self._change_workers(span, self.now)
        self.now += submission.end - recorded
        prediction.time = self.now - start
        prediction.path["serial"] = round(prediction.time) - sum(prediction.path.values())
        return prediction

    def _change_workers(self, span: Span, when: float) -> None:
        if span.name == "dismiss":
            del self.workers[len(self.workers) - span.number:]
            return
        # Each worker wakes two more.
        self.now += self.costs.call
        self.workers += [when + (self.costs.call + self.costs.wake) * rank.bit_length()
                         for rank in range(1, span.number + 1)]

    def _offer(self, offer: Span) -> None:
        earlier = self.offers[offer.job]
        # Helpers that have run out of items since the last offer must be fetched again.
        self.now += offer.duration if earlier and self.now - earlier[-1][1] < self.costs.steal else self.costs.steal
        earlier.append((offer.number, self.now))

    def _call(self, call: Span, inner: list[Span], prediction: Prediction) -> None:
        start = self.now
        offers = self.offers.pop(call.job, [])
        tasks: list[tuple[float, Span]] = []  # With when each may start.
        done = 0.0
        for span in inner:
            if span.name in ("wake", "dismiss"):
                self._change_workers(span, start + done / (1 + len(self.workers)))
            elif span.is_task and span.job == call.job:
                offer = bisect.bisect_right(offers, (span.number, math.inf))
                tasks.append((offers[offer][1] if offer < len(offers) else start, span))
                done += span.duration
        if not tasks:
            return
        self._finish(tasks, call.number)
        prediction.path[tasks[0][1].name] += round(self.now - start)
        prediction.longest_task = max(prediction.longest_task, *(task.duration for _, task in tasks))

    def _finish(self, tasks: list[tuple[float, Span]], width: int) -> None:
        if width == 1:
            self.now += sum(task.duration for _, task in tasks)
            return
        # The helpers' own tasks form a binary tree, and each level takes one steal.
        self.workers.sort()
        helpers = min(width - 1, len(self.workers))
        free = [(max(self.workers[rank], tasks[0][0] + self.costs.steal * (rank + 1).bit_length()), rank)
                for rank in range(helpers)] + [(self.now, -1)]
        heapq.heapify(free)
        counter = 0.0
        for release, task in tasks:
            ready, rank = free[0]
            counter = max(counter, ready, release) + self.costs.take
            end = counter + task.duration
            heapq.heapreplace(free, (end, rank))
            self.now = max(self.now, end)
            if rank >= 0:
                self.workers[rank] = end
        self.now += self.costs.join
