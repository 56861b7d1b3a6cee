#!/usr/bin/env python3
"""Replays small timelines whose outcome can be worked out by hand."""

import unittest

from replay import Costs, Replay, Span, measure_costs

FREE = Costs(call=0, wake=0, steal=0, take=0, join=0)


def timeline(*parts: tuple[str, float, int] | list[float]) -> list[Span]:
    """One submission of one job. A part is a span's name, duration and number, or the tasks of the span before it."""
    spans: list[Span] = []
    now = 1.0
    for part in parts:
        if isinstance(part, list):
            start = spans[-1].start
            spans += [Span("tiles", 1, start + sum(part[:index]), time, index, 7) for index, time in enumerate(part)]
        else:
            spans.append(Span(part[0], 1, now, part[1], part[2], 7 if part[0] in ("offer", "finish") else 0))
            now += part[1]
    return [Span("submission", 1, 1, now - 1, 1, 0), *spans]


class ReplayTest(unittest.TestCase):
    def predict(self, spans: list[Span], costs: Costs = FREE) -> float:
        return Replay(costs).run(spans)[0].time

    def test_tasks_go_in_order_to_the_first_free_thread(self) -> None:
        spans = timeline(("replay", 10, 0), ("wake", 0, 1), ("finish", 100, 2), [20, 20, 10, 50])
        prediction = Replay(FREE).run(spans)[0]
        self.assertEqual(prediction.time, 10 + 20 + 50)
        self.assertEqual(dict(prediction.path), {"serial": 10, "tiles": 70})
        self.assertEqual(prediction.longest_task, 50)

    def test_a_job_gets_no_more_threads_than_are_awake(self) -> None:
        self.assertEqual(self.predict(timeline(("wake", 0, 1), ("finish", 40, 4), [10, 10, 10, 10])), 20)

    def test_a_worker_comes_late_by_the_cost_of_waking(self) -> None:
        spans = timeline(("wake", 0, 1), ("finish", 40, 2), [10, 10, 10, 10])
        self.assertEqual(self.predict(spans, Costs(call=0, wake=15, steal=0, take=0, join=1)), 31)

    def test_offered_items_run_beside_the_queue(self) -> None:
        spans = timeline(("wake", 0, 1), ("offer", 0, 2), ("replay", 30, 0), ("finish", 30, 2), [10, 10, 10])
        self.assertEqual(self.predict(spans), 40)

    def test_costs_need_a_second_thread(self) -> None:
        with self.assertRaisesRegex(ValueError, "two free cores"):
            measure_costs([timeline(("finish", 10, 1), [10])])


if __name__ == "__main__":
    unittest.main()
