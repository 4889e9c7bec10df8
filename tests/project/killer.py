"""Run as a program: forks an editor again and again, kills it at a random moment, and checks what is left."""

import os
import random
import shutil
import signal
import sys
import time
from dataclasses import replace
from pathlib import Path

from iris_studio.project.project import Project

NUMBER = 8


def edit_forever(path, pipe, dice):
    project = Project.open(path)
    start = project.entry("truth", 0)
    while True:
        number = len(project.contents.history) + 1
        project.apply(project.edit_of("truth", {number % len(project): replace(start, confidence=number)}, str(number)))
        os.write(pipe, number.to_bytes(NUMBER))
        if dice.random() < 0.04:
            project.save()


def main(start, kills):
    dice, during_save, during_edits = random.Random(0), 0, 0
    for kill in range(kills):
        # Opening takes longer with each edit in the history, so a copy serves for a few kills only.
        if kill % 10 == 0:
            path = Path(shutil.copy(start, start.with_name(f"{kill}.h5")))
        reader, writer = os.pipe()
        seed = dice.random()
        if (child := os.fork()) == 0:
            try:
                edit_forever(path, writer, random.Random(seed))
            finally:
                os._exit(1)
        os.close(writer)
        with os.fdopen(reader, "rb") as pipe:
            finished = pipe.read(NUMBER)
            time.sleep(dice.uniform(0, 0.06))
            os.kill(child, signal.SIGKILL)
            assert os.waitpid(child, 0)[1] == signal.SIGKILL
            last = int.from_bytes((finished + pipe.read())[-NUMBER:])
        leftovers = len(list(path.parent.glob(f".{path.name}*.saving")))
        assert leftovers <= 1
        during_save += leftovers
        during_edits += not leftovers
        project = Project.open(path, write=False)
        numbers = [int(record.text) for record in project.contents.history]
        assert numbers in (list(range(1, last + 1)), list(range(1, last + 2))), (last, numbers[-3:])
        for number in numbers[-len(project) :]:
            assert project.entry("truth edited", number % len(project)).confidence == number
        assert not project.notices
        assert project.pixels(len(project) - 1).size
    print(during_save, during_edits)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
