"""What the stacks of programs/stacks.c must be, on any libc and CPU."""

from harness import MIB

MARKERS = {"[truncated]", "[broken stack]"}


def in_order(frames, expected):
    remaining = iter(frames)
    return all(name in remaining for name in expected)


def check_stacks(report):
    whole = {
        "under_plain": ["plain", "main"],
        "under_alloca": ["with_alloca", "main"],
        "under_realigned": ["realigned", "main"],
        "under_thread": ["thread_body"],
        "under_recursion": ["recurse"] * 400 + ["main"],
        "under_frame_pointer_only": ["frame_pointer_only", "calls_assembly", "main"],
        "under_code_only": ["code_only", "calls_assembly", "main"],
        "under_generated": ["[generated code]", "calls_generated", "main"],
    }
    # musl has neither.
    if report["process"]["glibc_version"]:
        whole |= {"under_constructor": ["early"], "under_coroutine": ["coroutine_body"]}
    for leaf, callers in whole.items():
        frames = report.frames(leaf)
        assert frames[: len(callers) + 1] == [leaf, *callers]
        assert not MARKERS & set(frames), frames
    for leaf, callers in {
        "under_signal": ["handler", "interrupted", "main"],
        "under_alternate_stack": ["handler", "interrupted", "main"],
        "under_qsort": ["compare", "main"],
    }.items():
        frames = report.frames(leaf)
        assert in_order(frames, callers) and not MARKERS & set(frames), frames

    in_libc = [stack for stack in report.under("calls_libc") if stack["bytes"] >= 15 * MIB]
    assert len(in_libc) == 4
    assert all(in_order(stack["frames"], ["calls_libc", "main"]) for stack in in_libc)
    assert report.frames("under_deep_recursion")[1:] == ["recurse"] * 510 + ["[truncated]"]
    assert report.frames("under_no_information")[1:] == ["no_information", "[broken stack]"]
