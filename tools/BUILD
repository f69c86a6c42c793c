exports_files(["conda-env"] + glob(["envs/*.txt"]))
