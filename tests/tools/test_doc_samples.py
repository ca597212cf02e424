"""Compiles each C sample in README.md and docs/. One with an #include is a whole file. Any other
is the body of a function, and may use the names in CONTEXT without declaring them."""

import os
import re
import unittest

from common import SOURCE, ToolTest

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
SAMPLE = re.compile(r"^ *```c\n(.*?)^ *```", re.MULTILINE | re.DOTALL | re.IGNORECASE)
KERNEL_LAUNCH = re.compile(r"<<<.*?>>>")


def samples(name, text):
    for match in SAMPLE.finditer(text):
        line = text.count("\n", 0, match.start(1)) + 1
        code = f'#line {line} "{name}"\n' + KERNEL_LAUNCH.sub("", match[1])
        yield code if "#include" in code else f"{CONTEXT}void sample(void) {{\n{code}}}\n"


class DocSamplesTest(ToolTest):
    def compile(self, sample, code=0):
        return self.call(os.environ["CC"], *FLAGS, *INCLUDES, "-xc", "-", stdin=sample, code=code)

    def test_each_sample_compiles(self):
        pages_with_samples = set()
        for page in [SOURCE / "README.md", *SOURCE.glob("docs/*.md")]:
            for sample in samples(page.relative_to(SOURCE), page.read_text()):
                pages_with_samples.add(page.name)
                with self.subTest(page.name):
                    self.compile(sample)
        self.assertLessEqual({"README.md", "rma.md", "writing-a-plugin.md"}, pages_with_samples)

    def test_an_outdated_sample_is_named_by_page_and_line(self):
        for call in ("weft_barrier(comm);", "weft_gone(comm);", "weft_barrier(win, NULL);"):
            (sample,) = samples("page.md", f"Text\n\n```c\n{call}\n```\n")
            self.assertIn("page.md:4:", self.compile(sample, code=1).stderr)


if __name__ == "__main__":
    unittest.main()
