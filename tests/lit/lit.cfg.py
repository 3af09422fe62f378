# ruff: noqa: F821 (lit defines `config` and `lit_config`)
import os

import lit.formats

config.name = "Hone"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".cu", ".ll", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.join(config.hone_build, "tests", "lit")

tools = [config.hone_build + "/bin", config.llvm_tools, config.cuda_root + "/bin"]
config.environment["PATH"] = os.pathsep.join([*tools, os.environ["PATH"]])
config.environment["CUDA_HOME"] = config.cuda_root
config.environment["REAL_TOOLKIT"] = config.cuda_root
config.environment["HONE_CACHE_DIR"] = os.path.join(config.test_exec_root, "cache")

library = config.hone_build + "/lib/hone"
fake = config.hone_build + "/tests/fake_gpu"
# %own-toolkit makes %t.toolkit of links, in whose bin a test can put its own programs.
own_toolkit = (
    "rm -rf %t.toolkit && mkdir -p %t.toolkit/bin && ln -s %cuda/bin/* %t.toolkit/bin && "
    "find %cuda/ -mindepth 1 -maxdepth 1 ! -name bin -exec ln -s -t %t.toolkit {} +"
)
if os.path.exists(library + "/emulator/libcublas.so.13"):
    config.available_features.add("cublas")
if config.is_checked:
    config.available_features.add("checked")
if sanitizer := lit_config.params.get("sanitizer"):
    config.available_features |= {"sanitizer", f"{sanitizer}-sanitizer"}
# %build starts a test afresh, and builds its file into %t with its suite's %suite-flags.
build = "rm -rf %t.cache %t.dump && honecc %suite-flags -cudart shared %s -o %t"
# %run-MODE PROGRAM runs it on the emulator with a cache of the test's own. It logs to %t.log, reports to %t.json,
# and leaves each variant's PTX in %t.dump.
run = (
    "env HONE_LOG=1 HONE_CACHE_DIR=%t.cache HONE_DUMP_DIR=%t.dump HONE_SPECIALIZE={} 2>%t.log %emulate --report=%t.json"
)
config.substitutions += [
    ("%build", build),
    *((f"%run-{mode}", run.format(mode)) for mode in ("off", "auto", "eager", "verify", "tune", "cached")),
    # So that a first run need not wait for its self-test.
    ("%doctor", "env HONE_CACHE_DIR=%t.cache hone doctor --device=emulator > /dev/null"),
    ("%own-toolkit", own_toolkit),
    ("%fake-gpu", f"env LD_LIBRARY_PATH={fake}:{library}/emulator LD_PRELOAD=libcuda.so.1"),
    ("%emulate", "hone run --device=emulator"),
    ("%opt", f"opt -load-pass-plugin={library}/libhone_opt.so -S"),
    ("%lib", library),
    ("%cuda", config.cuda_root),
    ("%root", config.hone_source),
]
