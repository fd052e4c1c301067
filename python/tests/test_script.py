"""`python -m gputriage`: a program cannot tell it from `python`."""

from support import CAUSE, FAIL, Case

SHOW = """
    import sys
    names = {name: value for name, value in globals().items() if name.startswith("__")}
    print(sys.argv, sys.path, sorted(names), __name__, __file__, __package__, __spec__ and __spec__.name)
    print(vars(sys.modules["__main__"]) is globals(), type(__builtins__), type(__loader__))
"""


class Script(Case):
    def added(self, *arguments, flags=()):
        plain, ran = self.python(*flags, *arguments), self.python(*flags, "-m", "gputriage", *arguments)
        self.assertEqual((ran.returncode, ran.stdout), (plain.returncode, plain.stdout))
        self.assertEqual(ran.stderr[: len(plain.stderr)], plain.stderr)
        self.assertTrue(plain.stdout or plain.stderr)
        return ran.stderr[len(plain.stderr) :]

    def test_what_a_script_a_module_and_a_folder_see(self):
        self.write("app/__main__.py", SHOW)
        (self.folder / "link.py").symlink_to(self.write("app/train.py", SHOW))
        for start in (["app/train.py"], ["./link.py"], ["-m", "app.train"], ["-m", "app"], ["app"]):
            with self.subTest(start):
                self.assertEqual(self.added(*start, "--help", "-m", "a b"), "")

    def test_the_traceback_is_the_usual_one(self):
        self.write("train.py", f"def step():\n    {FAIL}\nstep()\n")
        for start in (["train.py"], ["-m", "train"]):
            self.assertIn(f"[{CAUSE}]", self.added(*start))

    def test_other_endings(self):
        for ending in ("raise SystemExit(3)", "raise KeyboardInterrupt", "{}['label']", "def ("):
            with self.subTest(ending):
                self.write("train.py", f"print('start')\n{ending}\n")
                self.assertEqual(self.added("train.py"), "")
        self.assertEqual(self.added("gone.py"), "")
        self.assertEqual(self.added("-m", "gone"), "")

    def test_a_script_in_its_own_encoding(self):
        (self.folder / "old.py").write_bytes(b"# coding: latin-1\r\nprint(ascii('\xe9'))\r\n")
        (self.folder / "bom.py").write_bytes(b"\xef\xbb\xbfprint(1)")
        self.assertEqual(self.added("old.py") + self.added("bom.py"), "")

    def test_spawned_workers_and_pickles_find_the_scripts_own_names(self):
        self.write(
            "app/train.py",
            """
            import atexit, multiprocessing, pickle
            class Batch:
                size = 4
            def double(batch):
                return batch.size * 2
            if __name__ == "__main__":
                atexit.register(lambda: print(pickle.loads(pickle.dumps(Batch())).size))
                with multiprocessing.get_context("spawn").Pool(1) as pool:
                    print(pool.map(double, [Batch()]))
        """,
        )
        for start in (["app/train.py"], ["-m", "app.train"]):
            ran = self.python("-m", "gputriage", *start)
            self.assertEqual((ran.returncode, ran.stdout, ran.stderr), (0, "[8]\n4\n", ""))

    def test_usage(self):
        for arguments, status in ([], 2), (["-m"], 2), (["--frob"], 2), (["--help"], 0):
            ran = self.python("-m", "gputriage", *arguments)
            self.assertEqual(ran.returncode, status)
            self.assertIn("usage: python -m gputriage", ran.stdout + ran.stderr)
