"""Compiles each sample in README.md and docs/. One in C with an #include is a whole file. Any other
is the body of a function, and may use the names in CONTEXT without declaring them."""

import os
import re
import sys
import textwrap
import unittest

from common import INFO, SOURCE, ToolTest

CONTEXT = """
#include <stdio.h>
#include <weft/gin.h>
#include <weft/plugin/device.h>
#include <weft/plugin/net.h>
#include <weft/plugin/rma.h>
#include <weft/plugin/tuner.h>

enum { INBOX, OUTBOX };
weft_comm_t *comm;
weft_rma_t *ctx;
weft_win_t *win;
void *grads, *memory, *stream;
size_t bytes, length, n;
int local_rank, next;
int cudaSetDevice(int device), cudaStreamSynchronize(void *stream);
void step(void *grads);
"""
FLAGS = ["-std=gnu11", "-fsyntax-only", "-Wall", "-Werror", "-Wno-unused-variable"]
INCLUDES = [f"-I{SOURCE / folder}" for folder in ("api", "tests/harness", "tests/collectives")]
SAMPLE = re.compile(r"^ *```(\S*)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
KERNEL_LAUNCH = re.compile(r"<<<.*?>>>")
DECLARATIONS = SOURCE / "docs/api.md"  # quoted from the headers
UNCHECKED = {"", "yaml"}  # output or a diagram, and a manifest for Kubernetes


class DocSamplesTest(ToolTest):
    def check_c(self, place, line, text, code):
        text = f'#line {line} "{place}"\n' + KERNEL_LAUNCH.sub("", text)
        if "#include" not in text:
            text = f"{CONTEXT}void sample(void) {{\n{text}}}\n"
        return self.call(os.environ["CC"], *FLAGS, *INCLUDES, "-xc", "-", stdin=text, code=code)

    def check_python(self, place, line, text, code):
        """tests/pytorch runs them too."""
        program = f"import sys; compile(sys.stdin.read(), '{place}', 'exec')"
        return self.call(sys.executable, "-c", program, stdin="\n" * (line - 1) + text, code=code)

    def check_sh(self, place, line, text, code):
        return self.call("bash", "-nc", "\n" * (line - 1) + text, place, code=2 * code)

    def check_csv(self, place, line, text, code):
        table = self.folder() / place
        table.write_text("\n" * (line - 1) + text)
        return self.call(INFO, WEFT_TABLE_FILE=str(table), code=code)

    def test_each_sample_compiles(self):
        languages = set()
        for page in sorted({SOURCE / "README.md", *SOURCE.glob("docs/*.md")} - {DECLARATIONS}):
            text = page.read_text()
            for match in SAMPLE.finditer(text):
                line = text.count("\n", 0, match.start(2)) + 1
                languages.add(match[1])
                with self.subTest(f"{page.name}:{line}"):
                    if match[1] not in UNCHECKED:
                        check = getattr(self, f"check_{match[1]}")
                        check(page.name, line, textwrap.dedent(match[2]), code=0)
        self.assertLessEqual({"c", "python", "sh", "csv"}, languages)

    def test_a_bad_sample_is_named_by_page_and_line(self):
        for check, text in [
            (self.check_c, "weft_barrier(comm);\n"),
            (self.check_c, "weft_gone(comm);\n"),
            (self.check_c, "weft_barrier(win, NULL);\n"),
            (self.check_python, "dist.barrier(]\n"),
            (self.check_sh, "weft-run -n 2 )\n"),
            (self.check_csv, "table_version,ranks,hosts,operation,algorithm\n"),
        ]:
            with self.subTest(text):
                self.assertRegex(check("page.md", 4, text, code=1).stderr, r"page\.md\D*4\b")


if __name__ == "__main__":
    unittest.main()
