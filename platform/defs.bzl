"""What the build needs to know of the CPU. platform/cpu.h makes the same choice."""

def for_cpu(x86_64, aarch64):
    return select({
        "@platforms//cpu:aarch64": aarch64,
        "//conditions:default": x86_64,
    })

def by_cpu(target):
    """The target of that name in the CPU's folder."""
    return for_cpu(["//platform/x86_64:" + target], ["//platform/aarch64:" + target])

# For a genrule that runs a program which was just built: its `tools`, and the start of its command.
EMULATOR = for_cpu([], ["@qemu_user//:qemu-aarch64"])
EMULATE = for_cpu("", "$(location @qemu_user//:qemu-aarch64) ")

def if_threads_can_be_borrowed(then, otherwise):
    """Whether the CPU's folder has a borrowed_thread, which attaching needs."""
    return for_cpu(then, otherwise)

FAST_PATH_COPTS = ["-falign-functions=64"] + for_cpu(
    # Skylake and its successors decode a jump anew each time if it touches a 32-byte boundary.
    ["-Wa,-malign-branch-boundary=32,-malign-branch=jcc+fused+jmp+indirect"],
    [],
)

# On aarch64 the stack protector's word is in glibc's loader, which the library must not need. Its
# own address serves instead.
PRELOAD_LINKOPTS = for_cpu([], ["-Wl,--defsym=__stack_chk_guard=__dso_handle"])
