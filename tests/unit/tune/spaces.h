#pragma once

#include "tune/spec/space.h"

namespace hone::tune {

/// With integer parameters a, b, c and so on.
inline Space spaceOf(const std::vector<std::string> &values,
                     const std::vector<std::string> &conditions = {}) {
  Value description;
  for (char name = 'a'; const std::string &list : values)
    description["TuningParameters"].push_back(
        {{"Name", std::string(1, name++)}, {"Type", "int"}, {"Values", list}});
  for (const std::string &condition : conditions)
    description["Conditions"].push_back({{"Expression", condition}});
  return Space(Field(description));
}

} // namespace hone::tune
