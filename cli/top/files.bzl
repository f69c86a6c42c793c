"""What is installed in lib/heldmem/top."""

# They have a folder of their own, or the bundled jemalloc would load this libstdc++ into the program.
TOP_FILES = [
    "heldmem-top",
    "libftxui-component.so.6.1.9",
    "libftxui-dom.so.6.1.9",
    "libftxui-screen.so.6.1.9",
    "libgcc_s.so.1",
    "libstdc++.so.6",
]
