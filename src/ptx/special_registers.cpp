#include "ptx/special_registers.h"

#include <string>

namespace hone::ptx {
namespace {

using enum Effect;

/// The special registers of PTX ISA 9.0.
constexpr std::pair<std::string_view, Effect> namedRegisters[] = {
    {"%tid", ReadsThreadIndex},
    {"%laneid", ReadsThreadIndex},
    {"%lanemask_eq", ReadsThreadIndex},
    {"%lanemask_le", ReadsThreadIndex},
    {"%lanemask_lt", ReadsThreadIndex},
    {"%lanemask_ge", ReadsThreadIndex},
    {"%lanemask_gt", ReadsThreadIndex},
    {"%ctaid", ReadsBlockIndex},
    {"%clusterid", ReadsBlockIndex},
    {"%cluster_ctaid", ReadsBlockIndex},
    {"%cluster_ctarank", ReadsBlockIndex},
    {"%ntid", ReadsLaunchSize},
    {"%nctaid", ReadsLaunchSize},
    {"%nclusterid", ReadsLaunchState},
    {"%cluster_nctaid", ReadsLaunchState},
    {"%cluster_nctarank", ReadsLaunchState},
    {"%is_explicit_cluster", ReadsLaunchState},
    {"%gridid", ReadsLaunchState},
    {"%nwarpid", ReadsLaunchState},
    {"%nsmid", ReadsLaunchState},
    {"%total_smem_size", ReadsLaunchState},
    {"%aggr_smem_size", ReadsLaunchState},
    {"%dynamic_smem_size", ReadsLaunchState},
    {"%reserved_smem_offset_begin", ReadsLaunchState},
    {"%reserved_smem_offset_end", ReadsLaunchState},
    {"%reserved_smem_offset_cap", ReadsLaunchState},
    {"%current_graph_exec", ReadsLaunchState},
    {"%smid", ReadsPlacement},
    {"%warpid", ReadsPlacement},
    {"%clock", ReadsClock},
    {"%clock_hi", ReadsClock},
    {"%clock64", ReadsClock},
    {"%globaltimer", ReadsClock},
    {"%globaltimer_lo", ReadsClock},
    {"%globaltimer_hi", ReadsClock},
};

/// Registers whose names have a number below `count` between a prefix and a suffix.
struct NumberedRegisters {
  std::string_view prefix;
  unsigned count;
  std::string_view suffix;
  Effect effect;
};

constexpr NumberedRegisters numberedRegisters[] = {
    {"%envreg", 32, "", ReadsLaunchState},
    {"%reserved_smem_offset_", 2, "", ReadsLaunchState},
    {"%pm", 8, "", ReadsClock},
    {"%pm", 8, "_64", ReadsClock},
};

} // namespace

std::optional<Effect> effectOfSpecialRegister(std::string_view name) {
  for (const auto &[spelling, effect] : namedRegisters)
    if (spelling == name)
      return effect;
  for (const auto &[prefix, count, suffix, effect] : numberedRegisters)
    for (unsigned number = 0; name.starts_with(prefix) && number < count; ++number)
      if (name.substr(prefix.size()) == std::to_string(number).append(suffix))
        return effect;
  return std::nullopt;
}

} // namespace hone::ptx
