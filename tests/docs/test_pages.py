"""The README and docs/ point only to what exists: files, headings, and names in the source."""

import re
import unittest

from reference import SOURCE, anchor

PAGES = {path: path.read_text() for path in [SOURCE / "README.md", *SOURCE.glob("docs/*.md")]}
FOLDERS = ["api", "bench", "cmake", "core", "examples", "integrations", "scripts", "support"]
FOLDERS += ["tests", "tools", *(path.name for path in SOURCE.glob("*-plugins"))]
NAME = re.compile(r"\b(?:weft|WEFT)_\w+")
MADE_UP = re.compile(r"WEFT_(ACME|MINE|NAME)(_|$)|weft_comm_grow")


def without_samples(text):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", text)


def links(text):
    return re.findall(r"\]\((?!https?:)([^)]*)\)", without_samples(text))


def anchors(text):
    return [anchor(title) for title in re.findall(r"(?m)^#+ (.*)", without_samples(text))]


def dead_links(page, text):
    dead = []
    for link in links(text):
        file, _, heading = link.partition("#")
        target = (page.parent / file).resolve() if file else page
        if not target.exists() or (heading and heading not in anchors(PAGES.get(target, ""))):
            dead.append(link)
    paths = re.findall(rf"`((?:{'|'.join(FOLDERS)})/[\w./*-]*)", text)
    return dead + [path for path in paths if not any(SOURCE.glob(path.rstrip("/")))]


class PagesTest(unittest.TestCase):
    def test_no_link_is_dead(self):
        dead = {page.name: dead_links(page, text) for page, text in PAGES.items()}
        self.assertEqual({name: found for name, found in dead.items() if found}, {})

    def test_a_dead_one_is_noticed(self):
        text = "[a](gone.md) [b](api.md#gone) [c](#gone) `core/gone.c` [d](api.md#weft_send)"
        dead = dead_links(SOURCE / "docs/api.md", text)
        self.assertEqual(dead, ["gone.md", "api.md#gone", "#gone", "core/gone.c"])

    def test_the_readme_leads_to_every_page(self):
        listed = {SOURCE / link.partition("#")[0] for link in links(PAGES[SOURCE / "README.md"])}
        self.assertEqual(set(PAGES) - listed, {SOURCE / "README.md"})

    def test_names_are_those_of_the_source(self):
        files = [path for folder in FOLDERS for path in (SOURCE / folder).rglob("*")]
        known = set()
        for path in [SOURCE / "CMakeLists.txt", *files]:
            if path.is_file() and not path.is_relative_to(SOURCE / "tests/abi"):
                known.update(NAME.findall(path.read_text(errors="replace")))
        for page, text in PAGES.items():
            used = set(NAME.findall(re.sub(r"\]\(.*?\)", "", text)))
            with self.subTest(page.name):
                self.assertEqual([name for name in used - known if not MADE_UP.match(name)], [])


if __name__ == "__main__":
    unittest.main()
