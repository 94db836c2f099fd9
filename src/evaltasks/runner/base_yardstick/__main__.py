"""Starts the base's process."""

from evaltasks.common import heap

if __name__ == "__main__":
    with heap.tuned():
        from evaltasks.runner.base_yardstick.worker import serve

        serve()
