from iris_studio.base.parallel import cores, map_threads
from iris_studio.base.processes import worker_processes


class Doubler:
    sent = 0

    def __call__(self, number):
        return 2 * number

    def __reduce__(self):
        self.sent += 1
        return getattr, (2, "__mul__")


def test_workers_keep_the_function_that_they_were_sent():
    double, numbers = Doubler(), range(100 * cores())
    with worker_processes(double) as call:
        assert list(map_threads(call, numbers)) == list(map(double, numbers))
    assert 0 < double.sent < len(numbers) / 4
