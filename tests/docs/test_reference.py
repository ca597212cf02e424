"""The pages that scripts/reference.py writes are up to date, and leave nothing out."""

import os
import re
import unittest
from pathlib import Path

import reference

API = (reference.SOURCE / "docs/api.md").read_text()
SETTINGS = (reference.SOURCE / "docs/settings.md").read_text()
BUILT = reference.read_tables(Path(os.environ["TEST_BUILD_DIR"]))
STALE = f"\nThe page is stale. Run: {reference.COMMAND}"


def render(header):
    return reference.api_reference(reference.parse(f"/* Opening. */\n\n{header}", "Title"))


class ReferenceTest(unittest.TestCase):
    def test_the_api_page_is_current(self):
        self.assertEqual(API.splitlines(), reference.api_page(API).splitlines(), STALE)

    def test_the_settings_page_is_current(self):
        current = reference.settings_page(SETTINGS, BUILT)
        self.assertEqual(SETTINGS.splitlines(), current.splitlines(), STALE)

    def test_every_public_name_has_a_heading(self):
        headings = " ".join(re.findall(r"(?m)^### (.*)", API))
        header = (reference.SOURCE / "api/weft/weft.h").read_text()
        public = set(re.findall(r"(?m)\b(weft_\w+)\(|(weft_\w+_t);|^#define (WEFT_\w+) ", header))
        names = {"".join(groups) for groups in public} - {"WEFT_API"}
        self.assertGreater(len(names), 80)
        self.assertEqual(names - set(re.findall(r"\w+", headings)), set())
        self.assertIn("weft_gin_put", headings)
        self.assertNotIn("weft_gin_post", API)

    def test_a_header_that_would_read_badly_is_refused(self):
        for header, complaint in {
            "WEFT_API int weft_new(void);\n": "weft_new needs a comment",
            "/* Adrift. */\n\n": "Adrift",
            "/* New. */\nextern int weft_new;\n": "cannot read: extern int weft_new;",
        }.items():
            with self.subTest(header), self.assertRaisesRegex(ValueError, complaint):
                render(header)

    def test_text_stays_text(self):
        page = render("/* a | b, hier/* <c> `*p` */\n#define WEFT_NEW 1\n")
        self.assertIn(r"a \| b, hier/\* \<c> `*p`", page)

    def test_a_changed_row_changes_the_page(self):
        changed = BUILT | {"net/socket": [BUILT["net/socket"][0] | {"default": "7", "max": 9}]}
        self.assertIn("| integer, 1 to 9 | `7` |", reference.settings_page(SETTINGS, changed))

    def test_a_plugin_that_was_not_built_keeps_its_table(self):
        optional = {"net/ib", "net/ib-cast", "net/ofi", "net/ucx"}
        fewer = {owner: rows for owner, rows in BUILT.items() if owner not in optional}
        whole = reference.settings_page(SETTINGS, BUILT)
        self.assertIn("WEFT_OFI_PROVIDER", whole)
        self.assertEqual(reference.settings_page(SETTINGS, fewer), whole)

    def test_one_that_has_left_the_tree_loses_it(self):
        page = SETTINGS + "\n### net/gone\n\n| `WEFT_GONE_PORT` |\n"
        self.assertNotIn("WEFT_GONE_PORT", reference.settings_page(page, BUILT))


if __name__ == "__main__":
    unittest.main()
