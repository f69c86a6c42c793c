"""What the build needs to know of the CPU and the libc."""

# The folders of platform/ that are linked in. platform/cpu.h makes the same choice.
CPU = "x86_64"
LIBC = "glibc"
