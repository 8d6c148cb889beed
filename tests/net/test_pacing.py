from rivalbrief.net.pacing import Pacer


class Clock:
    now = 0.0

    def sleep(self, seconds):
        self.now += seconds


def starts(pacer, clock, count):
    return [pacer.wait() or clock.now for _ in range(count)]


def test_a_burst_passes_and_the_rest_waits():
    clock = Clock()
    assert starts(Pacer(3, 60, lambda: clock.now, clock.sleep), clock, 7) == [0, 0, 0, 60, 60, 60, 120]


def test_a_hold_keeps_everyone_back():
    clock = Clock()
    pacer = Pacer(100, 60, lambda: clock.now, clock.sleep)
    pacer.hold(7)
    pacer.hold(2)
    assert starts(pacer, clock, 2) == [7, 7]
