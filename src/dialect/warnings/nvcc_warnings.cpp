#include "dialect/warnings/nvcc_warnings.h"

#include <vector>

namespace hone::dialect {
namespace {

struct Warning {
  std::string_view number, name;
  std::vector<std::string_view> clangNames;
};

const Warning warnings[] = {
    {"1", "last_line_incomplete", {"newline-eof"}},
    {"9", "nested_comment", {"comment"}},
    {"39", "divide_by_zero", {"division-by-zero"}},
    {"61", "integer_overflow", {"integer-overflow"}},
    {"62", "negative_shift_count", {"shift-count-negative"}},
    {"63", "shift_count_too_large", {"shift-count-overflow"}},
    {"68", "integer_sign_change", {"sign-conversion"}},
    {"69", "integer_truncated", {"constant-conversion"}},
    {"111", "code_is_unreachable", {"unreachable-code"}},
    {"117", "no_value_returned_in_non_void_function", {"return-mismatch"}},
    {"128", "loop_not_reachable", {"unreachable-code"}},
    {"161", "unrecognized_pragma", {"unknown-pragmas"}},
    {"174", "expr_has_no_effect", {"unused-value"}},
    {"175", "subscript_out_of_range", {"array-bounds"}},
    {"177",
     "declared_but_not_referenced",
     {"unused-variable", "unused-function", "unused-label", "unused-local-typedef"}},
    {"179", "mod_by_zero", {"division-by-zero"}},
    {"181", "printf_arg_mismatch", {"format"}},
    {"186", "unsigned_compare_with_zero", {"tautological-unsigned-zero-compare"}},
    {"187", "assign_where_compare_meant", {"parentheses"}},
    {"224", "too_few_printf_args", {"format-insufficient-args"}},
    {"225", "too_many_printf_args", {"format-extra-args"}},
    {"549", "used_before_set", {"uninitialized"}},
    {"550", "set_but_not_used", {"unused-but-set-variable", "unused-but-set-parameter"}},
    {"611", "partial_override", {"overloaded-virtual"}},
    {"815", "useless_type_qualifier_on_return_type", {"ignored-qualifiers"}},
    {"940", "implicit_return_from_non_void_function", {"return-type"}},
    {"997", "virtual_function_decl_hidden", {"overloaded-virtual"}},
    {"1056", "returning_ptr_to_local_variable", {"return-stack-address"}},
    {"1097", "unrecognized_attribute", {"unknown-attributes"}},
    {"1215", "deprecated_entity", {"deprecated-declarations"}},
    {"1427", "offset_in_non_POD_nonstandard", {"invalid-offsetof"}},
    {"1444", "deprecated_entity_with_custom_message", {"deprecated-declarations"}},
    {"1675", "unrecognized_gcc_pragma", {"unknown-pragmas"}},
    {"2361", "narrowing_conversion", {"c++11-narrowing"}},
    {"2464", "deprecated_string_conv", {"writable-strings"}},
    // Uses of the host's functions and variables. See wrong_side_calls.cpp.
    {"20011", "", {"user-defined-warnings"}},
    {"20014", "", {"user-defined-warnings"}},
    {"20094", "", {"user-defined-warnings"}},
    {"20095", "", {"user-defined-warnings"}},
    {"20096", "", {"user-defined-warnings"}},
};

} // namespace

std::span<const std::string_view> clangWarningsFor(std::string_view nvccWarning) {
  for (const Warning &warning : warnings)
    if (nvccWarning == warning.number || nvccWarning == warning.name)
      return warning.clangNames;
  return {};
}

} // namespace hone::dialect
