"""Runs the corpus over many seeds, and prints how often the verdict is right, as Markdown.

Fails if an incident is called steady, under 97% are right, or over 1% are false alarms.
"""

import argparse
import fnmatch
import os
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import corpus
from harness import TREE

MOST_FALSE_ALARMS = 0.01


def share(part, whole):
    return f"{part} of {whole} ({part / whole:.1%})" if whole else ""


def print_table(*rows):
    header, *body = rows
    for cells in [header, ["---"] * len(header), *body]:
        print("|", " | ".join(map(str, cells)), "|")


def row(group, answers):
    healthy = [answer for answer in answers if answer.scene.healthy]
    incidents = [answer for answer in answers if not answer.scene.healthy]
    cells = [group]
    for part, fault in (incidents, "missed"), (healthy, "false_alarm"):
        cells += [
            len({answer.scene.title for answer in part}),
            share(sum(answer.right for answer in part), len(part)),
            sum(getattr(answer, fault) for answer in part),
        ]
    return cells


def print_scores(answers):
    groups = defaultdict(list)
    for answer in answers:
        groups[answer.scene.program.name.replace("_", " ")].append(answer)
    print_table(
        ["group", "incidents", "right", "called steady", "healthy", "right", "false alarms"],
        *(row(*group) for group in sorted(groups.items())),
        row("all", answers),
    )
    print(f"\nRight in all: {share(sum(answer.right for answer in answers), len(answers))}.")


def print_wrong(answers):
    def label(verdict, name):
        return f"`{verdict}`" + (f", `{name}`" if name else "")

    seeds = defaultdict(list)
    for answer in answers:
        scene = answer.scene
        labels = label(scene.verdict, scene.name), label(answer.verdict, answer.name)
        seeds[f"`{scene.title}`", *labels].append(answer.seed)
    print()
    print_table(
        ["scene", "right answer", "heldmem's", "seeds"],
        *([*key, ", ".join(map(str, sorted(seeds[key])))] for key in sorted(seeds)),
    )


def parse_arguments():
    def path(text):
        return Path(os.environ["BUILD_WORKING_DIRECTORY"], text).resolve()

    parser = argparse.ArgumentParser(prog="table", description=__doc__)
    add = parser.add_argument
    add("patterns", nargs="*", metavar="SCENE", help="scenes or groups, with wildcards")
    add("--list", action="store_true", help="print the scenes and their right answers")
    add("--seeds", type=int, default=20, metavar="N", help="how many seeds (20)")
    add("--first-seed", type=int, default=1, metavar="N")
    add("--at-once", type=int, default=corpus.AT_ONCE, metavar="N", help="scenes at a time")
    add("--tree", type=path, default=TREE, metavar="PREFIX", help="use this installed heldmem")
    add("--keep", type=path, metavar="FOLDER", help="keep the snapshots, as SCENE-SEED.pb.gz")
    add("--rescore", type=path, metavar="FOLDER", help="score kept snapshots, and run nothing")
    add("--verbose", action="store_true", help="print the text of each wrong verdict")
    return parser.parse_args()


def select(patterns):
    scenes = corpus.all_scenes()
    selected = {}
    for pattern in patterns or ["*"]:
        matches = {
            title: scene
            for title, scene in scenes.items()
            if fnmatch.filter([title, scene.program.name], pattern)
        }
        if not matches:
            sys.exit(f"No scene or group matches {pattern}.")
        selected |= matches
    return list(selected.values())


def play(scenes, options):
    for scene in scenes:
        if lacking := scene.needs.lacking():
            print(f"Left out {scene.title}, which needs {lacking}.", file=sys.stderr)
    scenes = [scene for scene in scenes if not scene.needs.lacking()]
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        return corpus.run(scenes, seeds, folder, options.tree, options.at_once)


def main():
    options = parse_arguments()
    scenes = select(options.patterns)
    if options.list:
        for scene in scenes:
            print(f"{scene.program.name:14} {scene.title:28} {scene.verdict:26} {scene.name}")
        return True
    if options.rescore:
        answers = corpus.rescore(scenes, options.rescore, options.tree)
    else:
        answers = play(scenes, options)
    if not answers:
        sys.exit("There is nothing to score.")
    print_scores(answers)
    if wrong := [answer for answer in answers if not answer.right]:
        print_wrong(wrong)
        if options.verbose:
            print("", *wrong, sep="\n")
    healthy = [answer for answer in answers if answer.scene.healthy]
    return (
        not any(answer.missed for answer in answers)
        and len(answers) - len(wrong) >= corpus.LEAST_RIGHT * len(answers)
        and sum(answer.false_alarm for answer in healthy) <= MOST_FALSE_ALARMS * len(healthy)
    )


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
