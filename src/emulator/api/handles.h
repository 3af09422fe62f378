#pragma once

#include "emulator/api/api_error.h"

#include <memory>
#include <unordered_map>

namespace hone::emulator {

/// Owns objects that the program knows by address, so that a stale or wild handle is an error and no crash.
template <class T> class Handles {
public:
  template <class Handle = T *> Handle add(std::unique_ptr<T> object) {
    T *address = object.get();
    objects_[address] = std::move(object);
    return reinterpret_cast<Handle>(address);
  }

  T *find(const void *handle) const {
    const auto found = objects_.find(handle);
    return found == objects_.end() ? nullptr : found->second.get();
  }

  T &at(const void *handle) const {
    T *object = find(handle);
    require(object != nullptr, cudaErrorInvalidResourceHandle);
    return *object;
  }

  void remove(const void *handle) { require(objects_.erase(handle) != 0, cudaErrorInvalidResourceHandle); }

private:
  std::unordered_map<const void *, std::unique_ptr<T>> objects_;
};

} // namespace hone::emulator
