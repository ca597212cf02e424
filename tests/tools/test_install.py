import gzip
import json
import os
import re
import shlex
import shutil
import unittest
from pathlib import Path

from common import BUILD, SANITIZE, SOURCE, ToolTest

EXAMPLE = SOURCE / "examples/allreduce.c"
FLAGS = f"-fsanitize={SANITIZE}" if SANITIZE else ""
PROJECT = f"""
cmake_minimum_required(VERSION 3.20)
project(user C)
set(PACKAGE_VERSION mine)
find_package(weft 1.0 REQUIRED)
if(NOT PACKAGE_VERSION STREQUAL mine)
  message(FATAL_ERROR "find_package(weft) has set PACKAGE_VERSION")
endif()
add_executable(program "{EXAMPLE}")
target_link_libraries(program weft::weft)
"""


class MovedInstallTest(ToolTest):
    def setUp(self):
        self.work = self.folder()
        self.prefix = self.work / "moved here"
        self.call("cmake", "--install", BUILD, "--prefix", self.work / "first")
        (self.work / "first").rename(self.prefix)

    def check_program(self):
        result = self.call(self.prefix / "bin/weft-run", "-n", 2, self.work / "program")
        self.assertIn("rank 1 of 2: sums are 2 and 1", result.stdout)

    def test_the_tools_use_the_library_and_plugins_beside_them(self):
        self.assertTrue((self.prefix / "lib/libweft.so.1").exists())
        self.assertTrue((self.prefix / "include/weft/plugin/net.h").exists())
        report = json.loads(self.call(self.prefix / "bin/weft-info", "--json").stdout)
        folders = {os.path.realpath(plugin["path"] + "/..") for plugin in report["plugins"]}
        self.assertEqual(folders, {os.path.realpath(self.prefix / "lib/weft")})
        self.assertIn("correct", self.call(self.prefix / "bin/weft-bench", "-n1", "8").stdout)

    def test_weft_check_finds_its_own_parts(self):
        plugin = self.prefix / "lib/weft/weft-net-socket.so"
        result = self.call(self.prefix / "bin/weft-check", "--rule", "net.eager", plugin)
        self.assertIn("ok       net.eager", result.stdout)
        self.assertTrue((self.prefix / "lib/weft/check-faults.so").exists())

    def test_pkg_config(self):
        search = {"PKG_CONFIG_PATH": str(self.prefix / "lib/pkgconfig")}
        flags = shlex.split(self.call("pkg-config", "--cflags", "--libs", "weft", **search).stdout)
        self.call(os.environ["CC"], EXAMPLE, *flags, *FLAGS.split(), "-o", self.work / "program")
        self.check_program()

    def test_cmake(self):
        """Through a link, as when CMake comes to a package's /usr/lib by way of /lib."""
        root = self.folder()
        (root / "lib").symlink_to(self.prefix / "lib")
        (self.work / "CMakeLists.txt").write_text(PROJECT)
        options = [f"-DCMAKE_PREFIX_PATH={root}", f"-DCMAKE_C_FLAGS={FLAGS}"]
        self.call("cmake", "-S", self.work, "-B", self.work, *options)
        self.call("cmake", "--build", self.work)
        self.check_program()

    def test_cmake_refuses_a_release_that_is_too_old(self):
        project = PROJECT.replace("user C", "user NONE").replace("weft 1.0", "weft 1.999")
        (self.work / "CMakeLists.txt").write_text(project)
        search = f"-DCMAKE_PREFIX_PATH={self.prefix}"
        result = self.call("cmake", "-S", self.work, "-B", self.work, search, code=1)
        self.assertIn("were considered but not accepted", result.stderr)

    def test_a_plugin_built_outside_goes_in_the_folder_that_pkg_config_names(self):
        search = {"PKG_CONFIG_PATH": str(self.prefix / "lib/pkgconfig")}
        flags = shlex.split(self.call("pkg-config", "--cflags", "weft", **search).stdout)
        folder = self.call("pkg-config", "--variable=plugindir", "weft", **search).stdout
        plugin = Path(folder.strip().replace("\\ ", " ")) / "weft-tuner-model.so"
        plugin.unlink()
        source = SOURCE / "tuner-plugins/model/model.c"
        self.call(os.environ["CC"], "-shared", "-fPIC", source, *flags, "-lm", "-o", plugin)
        self.assertIn("tuner/model: chosen", self.call(self.prefix / "bin/weft-info").stdout)

    @unittest.skipIf(SANITIZE or not shutil.which("help2man"), "this build has no man pages")
    def test_each_man_page_has_all_of_the_help(self):
        tools = list((self.prefix / "bin").iterdir())
        self.assertGreaterEqual(len(tools), 4)
        for tool in tools:
            with self.subTest(tool.name):
                page = gzip.decompress(
                    (self.prefix / f"share/man/man1/{tool.name}.1.gz").read_bytes()
                )
                text = re.sub(r"\\f[BIRP]|\\[,/&]|\\", "", page.decode())
                self.assertRegex(text, rf"\.SH NAME\n{tool.name} - \w+ ")
                words = set(re.findall(r"[\w-]+", self.call(tool, "--help").stdout))
                self.assertEqual(words - set(re.findall(r"[\w-]+", text)), {"Usage"})


if __name__ == "__main__":
    unittest.main()
