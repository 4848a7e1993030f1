from kinesic.jobs.outputs import Output
from kinesic.jobs.run import Watcher, run
from kinesic.tracking.stage import Stage


class Stop(Watcher):
    def tracked(self, tracks):
        raise KeyboardInterrupt


def chunk_counter(monkeypatch):
    """Gives a function that runs a job, and counts the chunks not taken from earlier work."""
    worked, run_chunk = [], Stage.run_chunk
    monkeypatch.setattr(Stage, "run_chunk", lambda *a: worked.append(a) or run_chunk(*a))

    def count(job, output, watcher):
        worked.clear()
        with job.open() as recordings:
            try:
                run(job, recordings, [Output(output)], True, watcher)
            except KeyboardInterrupt:
                assert isinstance(watcher, Stop)
        return len(worked)

    return count
