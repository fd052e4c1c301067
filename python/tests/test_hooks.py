"""`gputriage.install()`: the error is as it was, and the diagnosis follows it once."""

import textwrap

from support import CAUSE, FAIL, MESSAGE, Case

MARK = "\ngputriage:\n"


class Install(Case):
    def both_ways(self, text, **variables):
        """What `INSTALL` adds to a script's stderr. All else must be as without it."""
        text = "import gputriage, io, sys, threading\n" + textwrap.dedent(text).replace("FAIL", FAIL)
        plain = self.script(text.replace("INSTALL", "pass"), **variables)
        ran = self.script(text.replace("INSTALL", "gputriage.install()"), **variables)
        self.assertEqual((ran.returncode, ran.stdout), (plain.returncode, plain.stdout))
        self.assertEqual(ran.stderr[: len(plain.stderr)], plain.stderr)
        return ran.stderr[len(plain.stderr) :]

    def assert_explained(self, added):
        self.assertTrue(added.startswith(MARK), added)
        self.assertEqual((added.count(MARK), added.count(f"[{CAUSE}]")), (1, 1), added)

    def test_once_however_often_it_is_installed(self):
        self.assert_explained(self.both_ways("INSTALL\nINSTALL\nFAIL"))

    def test_nothing_without_a_known_cause(self):
        endings = [
            "print('done')",
            "{}['label']",
            f"sys.exit('RuntimeError: {MESSAGE}')",
            "try:\n    FAIL\nfinally:\n    raise KeyboardInterrupt",
            "class Odd(Exception):\n    def __str__(self): raise OSError\nraise Odd",
        ]
        for ending in endings:
            with self.subTest(ending):
                self.assertEqual(self.both_ways(f"INSTALL\n{ending}"), "")

    def test_a_fault_of_ours_adds_nothing(self):
        noisy = self.write("agent", "#!/bin/sh\necho panicked >&2; exit 101\n")
        hanging = self.write("hanging", "#!/bin/sh\nexec sleep 60\n")
        for program in (noisy, hanging):
            program.chmod(0o755)
        for program in (noisy, hanging, "/nowhere/agent"):
            script = "INSTALL\nimport gputriage._hooks as hooks; hooks.TIMEOUT = 1\nFAIL"
            self.assertEqual(self.both_ways(script, GPUTRIAGE_AGENT=str(program)), "")
        self.assertEqual(self.both_ways("INSTALL\nsys.modules['subprocess'] = None\nFAIL"), "")

    def test_ctrl_c_ends_the_wait_and_changes_nothing(self):
        program = self.write("agent", "#!/bin/sh\nkill -INT $PPID; exec sleep 60\n")
        program.chmod(0o755)
        self.assertEqual(self.both_ways("INSTALL\nFAIL", GPUTRIAGE_AGENT=str(program)), "")

    def test_threads_that_fail_alike(self):
        self.assert_explained(
            self.both_ways("def work(): FAIL\nINSTALL\nit = threading.Thread(target=work)\nit.start()")
        )
        ran = self.script(f"""
            import gputriage, threading
            def work(): {FAIL}
            gputriage.install()
            for _ in range(4): threading.Thread(target=work).start()
            work()
        """)
        self.assertEqual(ran.stderr.count(f"[{CAUSE}]"), 1, ran.stderr)

    def test_other_hooks_before_and_after(self):
        replacing = "sys.excepthook = lambda kind, error, frames: print('oh:', error, file=sys.stderr)"
        exiting = "sys.excepthook = lambda *_: sys.exit(7)"
        collecting = textwrap.dedent("""
            def collect(*error, earlier=sys.excepthook):
                real, sys.stderr = sys.stderr, io.StringIO()
                earlier(*error)
                text, sys.stderr = sys.stderr.getvalue(), real
                real.writelines("[rank0]: " + line for line in text.splitlines(True))
            sys.excepthook = collect""")
        for hook in (replacing, exiting, collecting):
            for script in (f"{hook}\nINSTALL\nFAIL", f"INSTALL\n{hook}\nFAIL"):
                with self.subTest(script):
                    self.assert_explained(self.both_ways(script))

    def test_a_console_that_lacks_the_letters(self):
        script = f"sys.stderr.reconfigure(encoding='ascii', errors='strict')\nINSTALL\nraise RuntimeError({MESSAGE!r} + chr(0x6A21))"
        script = "sys.excepthook = lambda *_: None\n" + script
        self.assert_explained(self.both_ways(script))

    def test_each_error_at_the_prompt(self):
        ran = self.finish(self.start("-i"), f"import gputriage\ngputriage.install()\n{FAIL}\n{FAIL}\n")
        self.assertEqual(ran.stderr.count(f"[{CAUSE}]"), 2, ran.stderr)


class Ranks(Case):
    def job(self, failing):
        """How often each of three ranks prints the diagnosis."""
        self.write("train.py", f"import os, sys\nsys.stdin.read()\nif int(os.environ['RANK']) in {failing}: {FAIL}")
        variables = {"WORLD_SIZE": "3", "MASTER_PORT": "29500"}
        ranks = [self.start("-m", "gputriage", "train.py", RANK=rank, LOCAL_RANK=rank, **variables) for rank in "012"]
        ended = [self.finish(rank) for rank in ranks]
        self.assertEqual(
            [rank for rank, it in enumerate(ended) if MESSAGE in it.stderr and it.returncode == 1], failing
        )
        return [it.stderr.count(f"[{CAUSE}]") for it in ended]

    def test_once_for_each_job_whichever_ranks_fail(self):
        self.assertEqual(sum(self.job([0, 1, 2])), 1)
        self.assertEqual(self.job([2]), [0, 0, 1])
        self.assertEqual(self.job([0]), [1, 0, 0])
