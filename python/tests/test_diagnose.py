"""`gputriage.diagnose`, and the objects that it returns."""

import gzip
import json
import os
import pickle
import sys
import types
from html.parser import HTMLParser
from unittest import mock

import gputriage
from gputriage import diagnosis as parts
from support import CAUSE, MESSAGE, SOURCE, Case

LOG = f"RuntimeError: {MESSAGE}\n"
GIB = 2**30


def caught(error):
    try:
        raise error
    except Exception as raised:  # noqa: BLE001
        return raised


def facts(diagnosis):
    return {fact.name: fact for fact in diagnosis.facts}


def torch_with(free, allocated, reserved, initialised=True):
    """A stand-in for torch on a GPU of 24 GiB."""
    cuda = mock.Mock(spec=["is_initialized", "current_device", "mem_get_info", "memory_allocated", "memory_reserved"])
    cuda.is_initialized.return_value = initialised
    cuda.mem_get_info.return_value = (free * GIB, 24 * GIB)
    cuda.memory_allocated.return_value = allocated * GIB
    cuda.memory_reserved.return_value = reserved * GIB
    torch = types.ModuleType("torch")
    vars(torch).update(cuda=cuda, __version__="2.6.0+cu124", __file__="/nowhere/torch/__init__.py")
    return torch


class Inputs(Case):
    def test_text_bytes_paths_and_exceptions(self):
        path = self.write("my run.log", LOG)
        packed = self.folder / os.fsdecode(b"caf\xe9.gz")
        packed.write_bytes(gzip.compress(LOG.encode()))
        sources = [LOG, LOG.strip(), LOG + "\udcff\0", LOG.encode("utf-16"), path, str(path), packed, self.folder]
        for source in [*sources, RuntimeError(MESSAGE), caught(RuntimeError(MESSAGE))]:
            with self.subTest(source=source):
                self.assertEqual(gputriage.diagnose(source).findings[0].cause, CAUSE)

    def test_bad_input_gets_an_error_that_says_why(self):
        cases = [
            ("trian.log", FileNotFoundError, "trian.log"),
            (self.folder / "gone", FileNotFoundError, "gone"),
            (self.folder, gputriage.Error, "empty"),
            (" \n", gputriage.Error, "empty"),
            (None, TypeError, "not NoneType"),
        ]
        for source, kind, words in cases:
            with self.subTest(source=source), self.assertRaisesRegex(kind, words):
                gputriage.diagnose(source)

    def test_a_missing_a_broken_and_a_hanging_program(self):
        for script, words in [
            (None, "cannot run"),
            ("echo '{\"'", "no diagnosis"),
            ("exec sleep 60", "did not answer"),
        ]:
            program = self.folder / "gone"
            if script:
                program = self.write("agent", f"#!/bin/sh\n{script}\n")
                program.chmod(0o755)
            with (
                mock.patch.dict(os.environ, GPUTRIAGE_AGENT=str(program)),
                self.assertRaisesRegex(gputriage.Error, words),
            ):
                gputriage.diagnose(LOG, timeout=1 if "sleep" in str(script) else 60)

    def test_the_cause_of_a_chain_and_a_member_of_a_group(self):
        wrapper = ValueError("step 3 failed")
        wrapper.__cause__ = caught(RuntimeError(MESSAGE))
        for error in [wrapper, ExceptionGroup("tasks", [caught(KeyError("a")), caught(RuntimeError(MESSAGE))])]:
            self.assertEqual(gputriage.diagnose(caught(error)).findings[0].cause, CAUSE)

    def test_only_an_exception_is_taken_to_be_of_this_host(self):
        hosts = [
            gputriage.diagnose(source, host=host).hosts for source in (LOG, KeyError()) for host in (None, True, False)
        ]
        self.assertEqual(list(map(len, hosts)), [0, 1, 0, 1, 1, 0])

    def test_importing_loads_nothing_else(self):
        ran = self.script("""
            import sys
            before = set(sys.modules)
            import gputriage
            print(sorted(set(sys.modules) - before - {"__future__"}))
        """)
        self.assertEqual(ran.stdout, "['gputriage']\n")


class Objects(Case):
    def test_they_mirror_the_json_and_print_as_the_diagnosis(self):
        diagnosis = pickle.loads(pickle.dumps(gputriage.diagnose(LOG)))
        self.assertEqual(json.loads(json.dumps(diagnosis.findings, default=vars)), diagnosis.to_dict()["findings"])
        self.assertEqual((diagnosis.schema, diagnosis["findings"][0]["cause"]), (1, CAUSE))
        self.assertIsInstance(diagnosis.findings[0].fixes[0], parts.Fix)
        self.assertIn(f"[{CAUSE}]", str(diagnosis))
        self.assertNotIn("\x1b", str(diagnosis))

    def test_every_declared_field_is_in_the_schema(self):
        schema = json.loads((SOURCE.parent / "docs/diagnosis.schema.json").read_text())
        for kind in [parts.Diagnosis, *parts.Part.__subclasses__()]:
            fields = schema["$defs"].get(kind.__name__, schema)["properties"]
            self.assertLessEqual(set(kind.__annotations__), set(fields), kind)

    def test_an_unknown_failure_offers_a_masked_brief(self):
        diagnosis = gputriage.diagnose(caught(KeyError("token=open-sesame")))
        self.assertEqual(diagnosis.findings, [])
        self.assertIn("`.brief()`", str(diagnosis))
        self.assertRegex(diagnosis.brief(), r"(?s)in caught.*KeyError: 'token=SECRET.*python\.version")
        self.assertNotIn("open-sesame", diagnosis.brief())

    def test_a_log_stays_text_in_the_html(self):
        markup = "<img/src=x/onerror=alert(1)><script>"
        for log in [f"{LOG.strip()} {markup}", f"Traceback (most recent call last):\nKeyError: {markup}\n"]:
            tags, texts = set(), []
            parser = HTMLParser()
            parser.handle_starttag = lambda tag, _, tags=tags: tags.add(tag)
            parser.handle_data = texts.append
            parser.feed(gputriage.diagnose(log)._repr_html_())
            self.assertFalse(tags & {"img", "script"})
            self.assertIn(markup, "".join(texts))


class FromInside(Case):
    def diagnose(self, message, **modules):
        with mock.patch.dict(sys.modules, modules):
            return gputriage.diagnose(caught(RuntimeError(message)))

    def test_variables_as_they_now_are(self):
        with mock.patch.dict(os.environ, CUDA_VISIBLE_DEVICES="3", MY_TOKEN="open-sesame"):
            diagnosis = self.diagnose(MESSAGE)
        self.assertEqual(facts(diagnosis)["env.CUDA_VISIBLE_DEVICES"].value, "3")
        self.assertNotIn("open-sesame", json.dumps(diagnosis.to_dict()))

    def test_versions_as_they_were_loaded(self):
        (self.folder / "numpy-2.3.0.dist-info").mkdir()
        (self.folder / "onnxruntime_gpu-1.20.0.dist-info").mkdir()
        modules = {"torch": torch_with(0, 0, 0, initialised=False), "blocked": None}
        for name, version in [("numpy", "1.26.4"), ("onnxruntime", "1.20.0")]:
            modules[name] = types.ModuleType(name)
            vars(modules[name]).update(__version__=version, __file__=f"{self.folder}/{name}/__init__.py", __path__=[])
        known = facts(self.diagnose(MESSAGE, **modules))
        self.assertEqual([known[name].text for name in ("package.numpy", "torch.cuda")], ["1.26.4", "12.4"])
        self.assertNotIn("package.onnxruntime", known)

    def test_torchs_figures_tell_who_has_the_memory(self):
        cases = [
            (torch_with(free=0.5, allocated=22.5, reserved=23), "memory.gpu-exhausted", False),
            (torch_with(free=0.5, allocated=14, reserved=23), "memory.gpu-exhausted", True),
            (torch_with(free=0.5, allocated=2, reserved=2), "memory.gpu-held-by-others", False),
        ]
        for torch, cause, is_fragmented in cases:
            with self.subTest(cause=cause, is_fragmented=is_fragmented):
                diagnosis = self.diagnose("CUDA out of memory. Tried to allocate 2.00 GiB", torch=torch)
                first = diagnosis.findings[0]
                self.assertEqual((first.cause, first.confidence), (cause, "confirmed"))
                self.assertEqual("expandable_segments" in str(first.fixes[0].command), is_fragmented)
                self.assertEqual(facts(diagnosis)["memory.total"].value, 24 * GIB)

    def test_another_library_of_the_process_is_not_taken_for_another_process(self):
        torch = torch_with(free=0.5, allocated=2, reserved=2)
        diagnosis = self.diagnose("CUDA error: out of memory", torch=torch, cupy=types.ModuleType("cupy"))
        self.assertNotIn("memory.others", facts(diagnosis))
        self.assertIn("memory.allocated", facts(diagnosis))

    def test_cuda_is_never_initialised_and_may_be_broken(self):
        untouched, broken = torch_with(1, 1, 1, initialised=False), torch_with(1, 1, 1)
        broken.cuda.mem_get_info.side_effect = RuntimeError("CUDA error: unknown error")
        for torch in (untouched, broken):
            diagnosis = self.diagnose("CUDA error: out of memory", torch=torch)
            self.assertTrue(diagnosis.findings)
            self.assertNotIn("memory.total", facts(diagnosis))
        self.assertEqual(untouched.cuda.mock_calls, [mock.call.is_initialized()])
