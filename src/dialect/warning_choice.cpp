#include "dialect/warning_choice.h"

#include <clang/Basic/DiagnosticAST.h>
#include <clang/Basic/DiagnosticLex.h>
#include <clang/Basic/DiagnosticSema.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Support/VirtualFileSystem.h>

namespace hone::dialect {
namespace {

using namespace clang;

/// When g++ gives a warning that no option names.
enum class Gcc { Always, WithAll, WithExtra, Never };

struct Warning {
  unsigned id;
  /// Whether nvcc's own front end gives it, in device code too.
  bool fromNvcc;
  Gcc gcc = Gcc::Never;
  StringRef gccName = "";
};

/// The warnings that nvcc or g++ gives too. They are single diagnostics, since most of Clang's groups have
/// members that neither has.
constexpr Warning warnings[] = {
    {diag::pp_hash_warning, true, Gcc::Always, "cpp"},
    {diag::ext_pp_macro_redef, true, Gcc::Always},
    {diag::warn_remainder_division_by_zero, true, Gcc::Always, "div-by-zero"},
    {diag::warn_integer_constant_overflow, true, Gcc::Always, "overflow"},
    {diag::warn_shift_negative, true, Gcc::Always, "shift-count-negative"},
    {diag::warn_shift_gt_typewidth, true, Gcc::Always, "shift-count-overflow"},
    {diag::warn_falloff_nonvoid, true, Gcc::Always, "return-type"},
    {diag::ext_return_missing_expr, true, Gcc::Always, "return-type"},
    {diag::warn_ret_stack_addr_ref, true, Gcc::Always, "return-local-addr"},
    {diag::warn_deprecated, true, Gcc::Always, "deprecated-declarations"},
    {diag::warn_deprecated_message, true, Gcc::Always, "deprecated-declarations"},
    {diag::warn_unused_result, true, Gcc::Always, "unused-result"},
    {diag::warn_delete_incomplete, true, Gcc::Always, "delete-incomplete"},
    {diag::ext_offsetof_non_standardlayout_type, true, Gcc::Always, "invalid-offsetof"},
    {diag::warn_unused_comparison, true, Gcc::WithAll, "unused-value"},
    {diag::warn_uninit_var, true, Gcc::WithAll, "uninitialized"},
    {diag::warn_printf_insufficient_data_args, true, Gcc::WithAll, "format"},
    {diag::warn_printf_data_arg_not_used, true, Gcc::WithAll, "format"},
    {diag::warn_cannot_pass_non_pod_arg_to_vararg, true},
    {diag::warn_non_pod_vararg_with_format_string, true, Gcc::WithAll, "format"},
    // See wrong_side_calls.cpp.
    {diag::warn_diagnose_if_succeeded, true},
    {diag::warn_sizeof_array_param, false, Gcc::Always, "sizeof-array-argument"},
    {diag::warn_format_conversion_argument_type_mismatch, false, Gcc::WithAll, "format"},
    {diag::warn_mixed_sign_comparison, false, Gcc::WithAll, "sign-compare"},
    {diag::warn_missing_case, false, Gcc::WithAll, "switch"},
    {diag::warn_delete_non_virtual_dtor, false, Gcc::WithAll, "delete-non-virtual-dtor"},
    {diag::warn_delete_abstract_non_virtual_dtor, false, Gcc::WithAll, "delete-non-virtual-dtor"},
    {diag::warn_subscript_is_char, false, Gcc::WithAll, "char-subscripts"},
    {diag::warn_nested_block_comment, false, Gcc::WithAll, "comment"},
    {diag::warn_qual_return_type, false, Gcc::WithExtra, "ignored-qualifiers"},
    {diag::warn_non_virtual_dtor, false, Gcc::Never, "non-virtual-dtor"},
    {diag::warn_decl_shadow, false, Gcc::Never, "shadow"},
};

/// g++'s -W options. One that names a warning outranks -Wall and -Werror, wherever it stands.
class GccOptions {
public:
  explicit GccOptions(ArrayRef<std::string> flags) {
    for (StringRef flag : flags) {
      if (!flag.consume_front("-W"))
        continue;
      const bool on = !flag.consume_front("no-");
      const bool isAboutErrors = flag.consume_front("error=");
      const auto [name, level] = flag.split('=');
      if (isAboutErrors)
        errors_[name] = on;
      if (!isAboutErrors || on)
        switches[flag.empty() ? "extra" : name] = on && level != "0";
    }
  }

  bool gives(const Warning &warning) const {
    const bool implied = warning.gcc == Gcc::Always || (warning.gcc == Gcc::WithAll && isOn("all")) ||
                         (warning.gcc == Gcc::WithExtra && isOn("extra"));
    return setting(switches, warning.gccName).value_or(implied);
  }

  bool makesError(const Warning &warning, bool byDefault) const {
    return setting(errors_, warning.gccName).value_or(setting(switches, "error").value_or(byDefault));
  }

  bool silences(const Warning &warning) const { return !setting(switches, warning.gccName).value_or(true); }

  llvm::StringMap<bool> switches;

private:
  static std::optional<bool> setting(const llvm::StringMap<bool> &settings, StringRef name) {
    const auto found = settings.find(name);
    return found == settings.end() ? std::nullopt : std::optional(found->second);
  }

  bool isOn(StringRef name) const { return switches.lookup(name); }

  llvm::StringMap<bool> errors_;
};

void turnOff(DiagnosticsEngine &engine, StringRef group) {
  engine.setSeverityForGroup(diag::Flavor::WarningOrError, group, diag::Severity::Ignored);
}

} // namespace

Promotions chooseWarnings(DiagnosticsEngine &engine, const WarningOptions &options, bool isDeviceSide) {
  const GccOptions gcc(options.host);
  Promotions promotions{.all = llvm::is_contained(options.nvcc, "-Werror")};
  engine.setSeverityForAll(diag::Flavor::WarningOrError, diag::Severity::Ignored);
  engine.setSeverity(diag::warn_pragma_message, diag::Severity::Remark, {});
  for (const Warning &warning : warnings) {
    const bool fromGcc = !isDeviceSide && gcc.gives(warning);
    if (gcc.silences(warning) || !(warning.fromNvcc || fromGcc))
      continue;
    engine.setSeverity(warning.id, diag::Severity::Warning, {});
    if (!warning.fromNvcc)
      promotions.onlyFromGcc.insert(warning.id);
    const bool isError =
        (warning.fromNvcc && promotions.all) || (fromGcc && gcc.makesError(warning, promotions.all));
    if (isError != promotions.all)
      promotions.exceptions.insert(warning.id);
  }
  // Clang's groups have most of g++'s names, such as `unused` for several warnings.
  for (const auto &[name, on] : gcc.switches)
    if (!on && name != "all" && name != "extra")
      turnOff(engine, name);

  DiagnosticOptions named = engine.getDiagnosticOptions();
  for (StringRef flag : options.nvcc)
    if (flag.consume_front("-W") && flag != "error")
      named.Warnings.emplace_back(flag);
  ProcessWarningOptions(engine, named, *llvm::vfs::getRealFileSystem(), /*ReportDiags=*/false);
  // Only the device side reads the bodies of kernels, so only it can tell what is unused.
  if (!isDeviceSide)
    for (const StringRef group : {"unused-variable", "unused-function"})
      turnOff(engine, group);
  return promotions;
}

} // namespace hone::dialect
