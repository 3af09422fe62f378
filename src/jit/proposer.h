#pragma once

#include "jit/form_builder.h"

namespace hone::jit {

/// Adds to the answer the forms that are worth timing in the request's round, or the one that it names, and a
/// review of each recipe that was tried.
void proposeForms(FormBuilder &builder, const protocol::CompileRequest &request,
                  protocol::CompileAnswer &answer);

} // namespace hone::jit
