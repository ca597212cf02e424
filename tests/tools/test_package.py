import json
import os
import re
import shutil
import unittest

from common import BUILD, SANITIZE, SOURCE, ToolTest, skip_file

ALWAYS_THERE = r"libc6|libgcc.*|libsodium\d+|libhwloc\d+"
ENGINES = sorted(path.stem.removeprefix("engine-") for path in BUILD.glob("lib/weft/engine-*.so"))


def files_below(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if not path.is_dir()}


class DebTest(ToolTest):
    def depends(self, package):
        field = self.call("dpkg-deb", "--field", package, "Depends").stdout
        return [item.split()[0] for item in field.split(",")]

    def reason(self, root, net):
        report = self.start(root / "usr/bin/weft-info", "--json", settings={"WEFT_NET": net})
        plugins = json.loads(report.communicate()[0])["plugins"]
        return next(p["reason"] for p in plugins if (p["kind"], p["name"]) == ("net", net))

    def check_contents(self, root):
        prefix = self.folder()
        self.call("cmake", "--install", BUILD, "--prefix", prefix)
        self.assertEqual(files_below(root / "usr"), files_below(prefix))

    def check_use(self, root):
        search = {"PKG_CONFIG_PATH": str(root / "usr/lib/pkgconfig")}
        flags = self.call("pkg-config", "--cflags", "--libs", "weft", **search).stdout.split()
        self.call(os.environ["CC"], SOURCE / "examples/allreduce.c", *flags, "-o", root / "program")
        result = self.call(root / "usr/bin/weft-run", "-n", 2, root / "program")
        self.assertIn("rank 1 of 2: sums are 2 and 1", result.stdout)

    def test_the_packages(self):
        work, root = self.folder(), self.folder()
        self.call("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", work)
        packages = {path.name.split("_")[0]: path for path in work.glob("*.deb")}
        self.assertEqual(set(packages), {"weft", *(f"weft-{engine}" for engine in ENGINES)})
        self.call("apt-get", "install", "--simulate", *packages.values())

        needed = self.depends(packages["weft"])
        self.assertIn("libc6", needed)
        self.assertEqual([name for name in needed if not re.fullmatch(ALWAYS_THERE, name)], [])
        self.call("dpkg-deb", "--extract", packages["weft"], root)
        self.check_use(root)

        for engine in ENGINES:
            with self.subTest(engine):
                package = packages[f"weft-{engine}"]
                self.assertIn("weft", self.depends(package))
                self.assertNotEqual(set(self.depends(package)) - {"weft", *needed}, set())
                self.assertRegex(
                    self.reason(root, engine), "engine does not load|lists no InfiniBand"
                )
                self.call("dpkg-deb", "--extract", package, root)
                self.assertNotIn("engine does not load", self.reason(root, engine))
        self.check_contents(root)


if __name__ == "__main__":
    if SANITIZE:
        skip_file("a build with a sanitizer is not packaged")
    if not all(map(shutil.which, ("dpkg-shlibdeps", "apt-get", "file"))):
        skip_file("needs Debian's or Ubuntu's dpkg-dev and file")
    unittest.main()
