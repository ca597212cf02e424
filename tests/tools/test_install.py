import json
import os
import shlex
import unittest

from common import BUILD, SANITIZE, SOURCE, ToolTest

EXAMPLE = SOURCE / "examples/allreduce.c"
FLAGS = f"-fsanitize={SANITIZE}" if SANITIZE else ""
PROJECT = f"""
cmake_minimum_required(VERSION 3.20)
project(user C)
find_package(weft 0.1 REQUIRED)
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

    def test_pkg_config(self):
        search = {"PKG_CONFIG_PATH": str(self.prefix / "lib/pkgconfig")}
        flags = shlex.split(self.call("pkg-config", "--cflags", "--libs", "weft", **search).stdout)
        self.call(os.environ["CC"], EXAMPLE, *flags, *FLAGS.split(), "-o", self.work / "program")
        self.check_program()

    def test_cmake(self):
        (self.work / "CMakeLists.txt").write_text(PROJECT)
        options = [f"-DCMAKE_PREFIX_PATH={self.prefix}", f"-DCMAKE_C_FLAGS={FLAGS}"]
        self.call("cmake", "-S", self.work, "-B", self.work, *options)
        self.call("cmake", "--build", self.work)
        self.check_program()


if __name__ == "__main__":
    unittest.main()
