"""The manual's code compiles, its commands have the flags it gives them, and its links work.

docs_test.py BIN_DIRECTORY C_COMPILER CXX_COMPILER [NVCC]

tests/python/test_examples.py runs the snippets in Python.
"""

import functools
import re
import shlex
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BIN, CC, CXX, *NVCC = sys.argv[1:]


def blocks(language):
    found = [
        (page, page.read_text()[: match.start(1)].count("\n") + 1, match[1])
        for page in PAGES
        for match in re.finditer(f"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)
    ]
    assert found, f"there is no block of {language}"
    return found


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
        commands = [
            shlex.split(command.partition(" -- ")[0], comments=True)
            for _, _, code in blocks("sh")
            for command in re.findall(r"(?:^|scripts/)cliffless (.*)", code, re.M)
        ]
        self.assertGreater(len(commands), 20)
        for words in commands:
            depth = 2 if words[0] == "bench" and "".join(words[1:2]).isalpha() else 1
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
