#include "support/process.h"

#include "support/files.h"
#include "support/prepared_command.h"

#include <cerrno>
#include <cstring>
#include <sys/wait.h>
#include <unistd.h>

namespace hone {

Environment currentEnvironment() {
  Environment variables;
  for (char **entry = environ; entry && *entry; ++entry)
    if (const char *equals = std::strchr(*entry, '='))
      variables.emplace(std::string(*entry, equals - *entry), equals + 1);
  return variables;
}

pid_t startProcess(const Command &command) {
  const PreparedCommand prepared(command);
  pid_t process = 0;
  prepared.check(prepared.start(process));
  return process;
}

int waitForProcess(pid_t process) {
  int status = 0;
  return TEMP_FAILURE_RETRY(waitpid(process, &status, 0)) < 0 ? -1 : exitStatusOf(status);
}

CapturedRun runCaptured(Command command, Streams streams, const std::function<int(const Command &)> &run) {
  const MemoryFile text;
  if (streams != Streams::Errors)
    command.descriptors[STDOUT_FILENO] = text.descriptor();
  if (streams != Streams::Output)
    command.descriptors[STDERR_FILENO] = text.descriptor();
  const int status = run(command);
  return {status, text.read()};
}

} // namespace hone
