import json
import unittest

from common import BUILD, INFO, ToolTest


class InfoTest(ToolTest):
    def report(self, **keywords):
        report = json.loads(self.call(INFO, "--json", **keywords).stdout)
        self.assertEqual((report["format"], report["format_version"]), ("weft-info", 1))
        plugins = {f"{plugin['kind']}/{plugin['name']}": plugin for plugin in report["plugins"]}
        return plugins, {row["name"]: row for row in report["settings"]}, report["error"]

    def test_help_and_version(self):
        self.check_help_and_version(INFO)

    def test_bad_usage(self):
        self.check_usage_errors(INFO, {"--jsno": "--jsno", "shm": "unexpected argument 'shm'"})

    def test_both_forms_show_every_plugin_and_setting(self):
        plugins, settings, error = self.report()
        self.assertIsNone(error)
        built = {path.name for path in (BUILD / "lib/weft").glob("weft-*.so")}
        self.assertEqual({plugin["path"].split("/")[-1] for plugin in plugins.values()}, built)
        self.assertTrue(plugins["net/socket"]["devices"])
        self.assertIn("ring", plugins["coll/p2p"]["algorithms"])
        self.assertEqual(settings["WEFT_TIMEOUT"]["default"], "600")

        words = " ".join(self.call(INFO).stdout.split())
        for name, plugin in plugins.items():
            self.assertIn(f"{name}: {'chosen' if plugin['chosen'] else 'left out'}", words)
            self.assertIn(f"why: {plugin['reason']}", words)
        for name, setting in settings.items():
            self.assertIn(f"{name}={setting['value']}", words)
            self.assertIn(setting["help"], words)

    def test_it_says_why_a_plugin_is_left_out(self):
        plugins, settings, _ = self.report(WEFT_NET="socket")
        chosen = [plugins[name]["chosen"] for name in ("net/socket", "net/shm", "coll/shm")]
        self.assertEqual(chosen, [True, False, False])
        self.assertIn("WEFT_NET", plugins["net/shm"]["reason"])
        self.assertEqual(settings["WEFT_NET"]["origin"], "WEFT_NET")

    def test_a_file_that_does_not_load_is_listed(self):
        broken = self.folder() / "weft-net-broken.so"
        broken.write_text("not a library")
        output = self.call(INFO, WEFT_PLUGIN_PATH=str(broken.parent)).stdout
        self.assertIn("weft-net-broken.so: not loaded", output)

    def test_settings_that_would_stop_a_job_fail(self):
        self.assertIn("nosuch", self.report(code=1, WEFT_NET="nosuch")[2])
        self.assertIn("WEFT_TIMEOUT", self.call(INFO, code=1, WEFT_TIMEOUT="soon").stderr)

    def test_text_stays_text(self):
        for typed, shown in [
            ("007", "007"),
            ('a"\\\tb é 🧵', 'a"\\\tb é 🧵'),
            ("a\udcffb", "a\ufffdb"),
        ]:
            self.assertEqual(self.report(WEFT_HOST_ID=typed)[1]["WEFT_HOST_ID"]["value"], shown)

    def test_the_secret_is_hidden(self):
        for form in ([], ["--json"]):
            result = self.call(INFO, *form, WEFT_SECRET="swordfish")
            self.assertNotIn("swordfish", result.stdout + result.stderr)


if __name__ == "__main__":
    unittest.main()
