#pragma once

#include "ptx/module.h"
#include "tune/spec/spec.h"

namespace hone::tune {

/// Throws unless one kernel has the spec's name, and its parameters suit the arguments.
const ptx::Function &findKernel(const ptx::Module &module, const Spec &spec);

/// The variable that an argument is copied to. Null if there is none, as the configuration may not use it.
const ptx::Variable *findVariable(const ptx::Module &module, const Argument &argument);

} // namespace hone::tune
