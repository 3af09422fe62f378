// hone-jit: reads a CompileRequest from stdin and writes a CompileAnswer to stdout. It is a process of its
// own so that LLVM, with its memory and its crashes, stays out of the user's.

#include "compiler/pipeline/recipe.h"
#include "jit/make_variant.h"
#include "support/files.h"

#include <csignal>
#include <cstdio>
#include <fstream>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

namespace {

/// If the program that asked is killed, this process and its ptxas go with it.
void followParent() {
  if (getpgrp() == getpid())
    std::signal(SIGTERM, [](int) { kill(0, SIGKILL); });
  prctl(PR_SET_PDEATHSIG, SIGTERM);
}

/// Where memory runs short, this process is to end and not the program.
void yieldMemory() {
  constexpr rlim_t most = rlim_t{4} << 30;
  rlimit data{};
  getrlimit(RLIMIT_DATA, &data);
  data.rlim_cur = std::min(data.rlim_cur, most);
  setrlimit(RLIMIT_DATA, &data);
  std::ofstream("/proc/self/oom_score_adj") << 1000;
}

} // namespace

int main(int argc, char **argv) {
  if (argc == 2 && std::string_view(argv[1]) == "--list-steps")
    return std::puts(hone::pipeline::listSteps().c_str()) == EOF;
  if (argc != 1 || isatty(STDIN_FILENO)) {
    std::fputs("hone-jit " HONE_VERSION ": programs built with honecc run this themselves\n", stderr);
    return 2;
  }
  followParent();
  yieldMemory();
  // A crash here must not leave a core file in the user's folder.
  const rlimit noCore{};
  setrlimit(RLIMIT_CORE, &noCore);
  try {
    const auto request =
        hone::protocol::decode<hone::protocol::CompileRequest>(hone::readFile("/proc/self/fd/0"));
    const std::string answer = hone::protocol::encode(hone::jit::makeVariant(request));
    return std::fwrite(answer.data(), 1, answer.size(), stdout) == answer.size() ? 0 : 1;
  } catch (const std::exception &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
