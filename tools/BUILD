exports_files([
    "conda-env",
    "debian-env",
    "install.sh",
    "npm-env",
    "test_results.py",
] + glob(["envs/*.txt"]))
