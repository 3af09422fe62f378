# ruff: noqa: F821 (lit defines `config`)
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
config.environment["HONE_CACHE_DIR"] = os.path.join(config.test_exec_root, "cache")

library = config.hone_build + "/lib/hone"
fake = config.hone_build + "/tests/fake_gpu"
config.substitutions += [
    ("%fake-gpu", f"env LD_LIBRARY_PATH={fake}:{library}/emulator LD_PRELOAD=libcuda.so.1"),
    ("%emulate", "hone run --device=emulator"),
    ("%opt", f"opt -load-pass-plugin={library}/libhone_opt.so -S"),
    ("%lib", library),
    ("%cuda", config.cuda_root),
    ("%root", config.hone_source),
]
