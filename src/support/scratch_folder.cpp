#include "support/scratch_folder.h"

#include <array>
#include <atomic>
#include <csignal>
#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

namespace hone {
namespace {

std::atomic<const char *> liveFolder;

void removeAndDie(int number) {
  ScratchFolder::removeNow();
  std::signal(number, SIG_DFL);
  std::raise(number);
}

} // namespace

ScratchFolder::ScratchFolder() {
  liveFolder = path().c_str();
  for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE}) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    if (action.sa_handler == SIG_IGN) // As under nohup.
      continue;
    action = {};
    action.sa_handler = removeAndDie;
    sigaction(number, &action, nullptr);
  }
}

ScratchFolder::~ScratchFolder() {
  removeNow();
  liveFolder = nullptr;
}

void ScratchFolder::removeNow() {
  const char *path = liveFolder;
  const int folder = path ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
  if (folder < 0)
    return;
  // readdir may allocate, which a signal handler must not.
  alignas(dirent64) std::array<char, 4096> entries;
  for (ssize_t size = 0; (size = getdents64(folder, entries.data(), entries.size())) > 0;)
    for (ssize_t at = 0; at < size;) {
      const auto *entry = reinterpret_cast<const dirent64 *>(&entries[at]);
      unlinkat(folder, entry->d_name, 0);
      at += entry->d_reclen;
    }
  close(folder);
  rmdir(path);
}

} // namespace hone
