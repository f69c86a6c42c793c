exports_files([
    "conda-env",
    "install.sh",
] + glob(["envs/*.txt"]))
