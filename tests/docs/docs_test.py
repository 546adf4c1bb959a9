"""The manual's code compiles, its commands run, and its links work.

docs_test.py BIN_DIRECTORY C_COMPILER CXX_COMPILER [NVCC]

tests/python/test_examples.py runs the snippets in Python.
"""

import functools
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PERFORMANCE = ROOT / "docs/performance.md"
BIN, CC, CXX, *NVCC = sys.argv[1:]


def blocks(language):
    found = [
        (page, page.read_text()[: match.start(1)].count("\n") + 1, match[1])
        for page in PAGES
        for match in re.finditer(f"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)
    ]
    assert found, f"there is no block of {language}"
    return found


def commands_of(pages):
    return [
        shlex.split(command, comments=True)
        for page, _, code in blocks("sh")
        if page in pages
        for command in re.findall(r"(?:^|scripts/)cliffless (.*)", code, re.M)
    ]


def furnish(directory, command):
    """With the files that the manual takes for the reader's own."""
    for name in ["results.json", "old.json", "new.json"]:
        shutil.copy(ROOT / "results/cpu-gemm-tiny.json", directory / name)
    (directory / "mine.csv").write_text("m,n,k,batch\n3,3,3,1000\n")
    program = shutil.which("true")
    if command == "inspect":
        (directory / "mine.cu").write_text("__global__ void gemm(float* c) { *c = 1; }\n")
        subprocess.run([*NVCC, "-arch=sm_90", "-cubin", "mine.cu"], cwd=directory, check=True)
        program = "mine.cubin"
    for name in ["a.out", "libmine.so", "python", "simulation"]:
        (directory / name).symlink_to(program)


@functools.cache
def help_of(*words):
    return subprocess.check_output([f"{BIN}/cliffless", *words, "--help"], text=True)


class Manual(unittest.TestCase):
    def compile(self, snippets, suffix, *command):
        """Each snippet becomes a function, among the variables of surroundings.h."""
        source = f'#include "{HERE}/surroundings.h"\n'
        for number, (page, line, code) in enumerate(snippets):
            body = re.sub("^#include.*", "", code, flags=re.M)
            source += f'void snippet{number}(void) {{\n#line {line} "{page}"\n{body}}}\n'
        with tempfile.TemporaryDirectory() as directory:
            file = Path(directory) / f"snippets.{suffix}"
            file.write_text(source)
            subprocess.run([*command, f"-I{ROOT}/include", "-c", file], cwd=directory, check=True)

    def test_c(self):
        self.compile(blocks("c"), "c", CC, "-std=c99", "-Werror")

    def test_cpp(self):
        self.compile([x for x in blocks("cpp") if "<<<" not in x[2]], "cpp", CXX, "-std=c++20")

    @unittest.skipUnless(NVCC, "there is no nvcc")
    def test_cuda(self):
        self.compile([x for x in blocks("cpp") if "<<<" in x[2]], "cu", *NVCC, "-std=c++20")

    def test_commands(self):
        """A benchmark is stopped at its heading, which it prints once it has accepted its cases."""
        commands = commands_of(set(PAGES) - {PERFORMANCE})
        self.assertGreater(len(commands), 20)
        for words in commands:
            with self.subTest(words), tempfile.TemporaryDirectory() as directory:
                if words[0] in ("run", "explain", "inspect") and not NVCC:
                    self.skipTest("the build has no CUDA")
                if words[0] == "tune":
                    self.skipTest("it needs a GPU, and would replace the user's profile")
                furnish(Path(directory), words[0])
                with subprocess.Popen(
                    [f"{BIN}/cliffless", *words],
                    cwd=directory,
                    env=os.environ | {"PATH": f"{directory}:{os.environ['PATH']}"},
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.PIPE,
                    text=True,
                ) as process:
                    if words[0] == "bench":
                        heading = process.stdout.readline()
                        process.kill()
                        self.assertRegex(heading, r"^(cpu|cuda:\d+): ")
                    else:
                        process.communicate()
                        self.assertEqual(process.returncode, 0)

    def test_flags(self):
        """Also of the commands that are not run: the recorded ones, and those that need CUDA."""
        own = [x[: x.index("--")] if "--" in x else x for x in commands_of(PAGES)]
        commands = own + [x[3:] for x in commands_of({PERFORMANCE}) if x[0] == "run"]
        self.assertGreater(len(commands), 20)
        for words in commands:
            depth = 2 if words[0] == "bench" and "".join(words[1:2]).isidentifier() else 1
            with self.subTest(words):
                self.assertRegex(help_of(*words[: depth - 1]), f"\n  {words[depth - 1]} ")
                for flag in re.findall(r" (--?[a-z][\w-]*)", " ".join(words)):
                    self.assertRegex(help_of(*words[:depth]), f"[ ,]{flag}[ ,]")

    def test_sessions(self):
        for _, _, session in blocks("console"):
            command, _, output = session.removeprefix("$ ").partition("\n")
            printed = subprocess.check_output(f"PATH={BIN}:$PATH; {command}", shell=True, text=True)
            self.assertEqual(printed, output)

    def test_links(self):
        for page in PAGES:
            for path, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text()):
                with self.subTest(page=page.name, link=f"{path}#{anchor}"):
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    if anchor:
                        titles = re.findall("^#+ (.*)", target.read_text().lower(), re.M)
                        self.assertIn(
                            anchor, [re.sub(r"[^\w -]", "", x).replace(" ", "-") for x in titles]
                        )


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1], verbosity=2)
