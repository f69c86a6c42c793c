exports_files([
    "conda-env",
    "install.sh",
    "npm-env",
] + glob(["envs/*.txt"]))
