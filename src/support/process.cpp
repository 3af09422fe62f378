#include "support/process.h"

#include "support/error.h"

#include <cerrno>
#include <csignal>
#include <cstring>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace hone {
namespace {

std::vector<std::string> environmentFor(const Command &command) {
  std::vector<std::string> entries;
  for (char **entry = environ; entry && *entry; ++entry)
    if (!command.environment.contains(std::string(*entry, std::strcspn(*entry, "="))))
      entries.emplace_back(*entry);
  for (const auto &[name, value] : command.environment)
    if (value)
      entries.push_back(name + "=" + *value);
  return entries;
}

std::vector<char *> pointersTo(const std::vector<std::string> &strings) {
  std::vector<char *> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string &text : strings)
    pointers.push_back(const_cast<char *>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

} // namespace

pid_t startProcess(const Command &command) {
  const std::vector<std::string> environment = environmentFor(command);
  const std::vector<char *> argv = pointersTo(command.arguments);
  const std::vector<char *> envp = pointersTo(environment);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const auto [theirs, ours] : command.descriptors)
    posix_spawn_file_actions_adddup2(&actions, ours, theirs);
  if (!command.folder.empty())
    posix_spawn_file_actions_addchdir_np(&actions, command.folder.c_str());

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  if (command.isolated) {
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  }

  pid_t process = 0;
  const int error = posix_spawnp(&process, argv[0], &actions, &attributes, argv.data(), envp.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0)
    fail("cannot run {}: {}", command.arguments.front(), std::strerror(error));
  return process;
}

int waitForProcess(pid_t process) {
  int status = 0;
  if (TEMP_FAILURE_RETRY(waitpid(process, &status, 0)) < 0)
    return -1;
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

} // namespace hone
