#pragma once

#include "driver/build.h"

#include <llvm/Object/ObjectFile.h>

namespace hone::driver {

/// Those of `inputs` that are not shared libraries, and the static libraries that -l names.
Arguments staticInputs(const Build &build, const Arguments &inputs);

/// Whether this command makes a program whose only device code is that of one CUDA source.
bool linksOneModule(const Build &build);

/// Visits each of `files` that is an object, and each object in an archive. The linkers report the rest.
void forEachObject(const Arguments &files, llvm::function_ref<void(const llvm::object::ObjectFile &)> visit);

/// The contents of a section; empty if there is none of that name.
llvm::StringRef sectionOf(const llvm::object::ObjectFile &object, llvm::StringRef name);

inline bool holdsRelocatableCode(const llvm::object::ObjectFile &object) {
  return !sectionOf(object, "__nv_relfatbin").empty();
}

} // namespace hone::driver
