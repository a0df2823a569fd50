"""The tasks to report on. Model-written. Don't read them, or their logs, while tuning the product.

Their names are numbers so that a table of results gives nothing away.
"""

from benchmarks.tasks.task import Task

TASKS: list[Task] = []
