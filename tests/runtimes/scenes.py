"""Programs for python_test.py: scenes.py SCENE. They run on 3.9 and later."""

import asyncio
import dataclasses
import json
import os
import sys
import threading
import time

MIB = 1 << 20
KEPT = []
TRUTH = {}


def mark():
    """Makes a block whose size is its own, and notes the stack as Python has it."""
    size = 16 * MIB + 4096 * len(TRUTH)
    frames, frame = [], sys._getframe()
    _, line = KEPT.append(bytes(size)), frame.f_lineno
    while frame:
        code = frame.f_code
        frames.append([getattr(code, "co_qualname", code.co_name), code.co_filename, line])
        frame = frame.f_back
        line = frame and frame.f_lineno
    TRUTH[size] = frames
    return 0


class Shop:
    def __init__(self):
        mark()

    @property
    def stock(self):
        return mark()


def generate():
    yield 1
    yield mark()


def delegate():
    yield from generate()


async def handle():
    await asyncio.sleep(0)
    mark()


async def serve():
    await asyncio.gather(handle(), handle())


def recurse(depth):
    return recurse(depth - 1) if depth else mark()


def sort_key(_):
    return mark()


# Steps between lines that take each form of entry in each kind of line table.
SPREAD_OUT = """
def gr\u00f6\u00dfe_\u5927_\U00020000(flag):
    for turn in (0, 1):
        try:
            if turn: raise KeyError
            mark()
        except KeyError:
            mark(){gap}
        finally:
            max(
                {long_line},{gap}
                mark(),
            )
    while flag:
        flag -= 1{gap}
        mark()
    return [mark() for _ in "a"]
"""


def shapes():
    mark()
    for _ in range(40):  # Until the interpreter has specialised the calls.
        sum(Shop.__new__(Shop) is None for _ in range(9))
    _ = Shop().stock
    list(delegate())
    asyncio.run(serve())
    recurse(60)
    sorted([1], key=sort_key)
    thread = threading.Thread(target=lambda: recurse(2))
    thread.start()
    thread.join()
    names = {"mark": mark}
    source = SPREAD_OUT.format(gap="\n" * 400, long_line=" + ".join(["flag"] * 200))
    exec(compile(source, "/srv/caf\u00e9 \u2603.py", "exec"), names)
    [function] = [value for name, value in names.items() if name.startswith("gr")]
    function(2)
    # Each of these takes the addresses of the last.
    for number in range(5):
        source = "\n" * number + f"def made_{number}(): mark()\nmade_{number}()"
        exec(compile(source, f"<made {number}>", "exec"), {"mark": mark})
    with open("truth.json", "w") as file:
        json.dump(TRUTH, file)


def remember(n):
    KEPT.append({"id": n, "path": f"/orders/{n}", "tags": (n, n + 1)})


def render(n):
    return len([{"row": i, "text": f"{n}:{i}"} for i in range(500)])


def pile_up():
    for tick in range(250):
        render(tick)
        for i in range(1000):
            remember(tick * 1000 + i)
        time.sleep(0.01)


def take_turns():
    """Every dict that `remember` keeps was made for `glance`, and then reused."""

    def glance(n):
        return len([{"row": n}, {"row": n}])

    for tick in range(250):
        for i in range(1000):
            glance(i)
            remember(tick * 1000 + i)
        time.sleep(0.01)


def churn():
    for tick in range(250):
        render(tick)
        time.sleep(0.01)


@dataclasses.dataclass
class Order:
    text: str


def make_strings():
    KEPT.append([str(number) for number in range(10**6, 10**6 + 200_000)])


def make_orders():
    KEPT.append([Order("x") for _ in range(50_000)])


def grow_lists():
    lists = KEPT[-1]
    for items in lists:
        for _ in range(9):
            items.append(None)


def count():
    before = sys.getallocatedblocks()
    make_strings()
    print("strings", sum(map(sys.getsizeof, KEPT[-1])), len(KEPT[-1]))
    make_orders()
    KEPT.append([[] for _ in range(50_000)])
    grow_lists()
    print("lists", sum(sys.getsizeof(items) - sys.getsizeof([]) for items in KEPT[-1]))
    print("ready", flush=True)
    sys.stdin.readline()
    KEPT.clear()
    print("blocks", abs(sys.getallocatedblocks() - before))
    print("ready", flush=True)
    sys.stdin.readline()


def fragment():
    strings = [str(number) for number in range(1_500_000)]
    KEPT.append(strings[::500])
    del strings
    sys._debugmallocstats()


def turmoil():
    """Threads, forks and deep calls, until the input ends. Daemons run through the exit."""

    def work(depth):
        return work(depth - 1) if depth else render(depth)

    def spin():
        while True:
            work(200)
            time.sleep(0)

    for _ in range(3):
        threading.Thread(target=spin, daemon=True).start()
    print("ready", flush=True)
    reader = threading.Thread(target=sys.stdin.read)
    reader.start()
    while reader.is_alive():
        if (child := os.fork()) == 0:
            make_orders()
            os._exit(0 if len(KEPT[-1]) == 50_000 else 1)
        assert os.waitpid(child, 0)[1] == 0


globals()[sys.argv[1]]()
