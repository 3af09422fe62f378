// Puts edge operands through each form of PTX's instructions, on whatever CUDA runtime it is given.
//
//   hone-forms record        prints the results, a line for each form: spelling, digest of the operands,
//   values hone-forms check FILE    compares the results with those recorded, and fails if they differ
//   hone-forms ptx           prints the kernels

#include "forms.h"
#include "operands.h"
#include "support/arithmetic.h"
#include "support/error.h"
#include "support/files.h"

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <fmt/ranges.h>
#include <iterator>
#include <sstream>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace hone::instruction_forms {
namespace {

using Values = std::vector<uint64_t>;

void require(int status, std::string_view action) {
  if (status != 0)
    fail("cannot {}: {}", action, cudaGetErrorString(static_cast<cudaError_t>(status)));
}

template <class Function> Function *findInDriver(const char *name) {
  void *function = nullptr;
  require(cudaGetDriverEntryPointByVersion(name, &function, CUDA_VERSION, cudaEnableDefault, nullptr), name);
  if (!function)
    fail("the driver lacks {}", name);
  return reinterpret_cast<Function *>(function);
}

#define DRIVER(function) findInDriver<decltype(function)>(#function)

class Kernels {
public:
  explicit Kernels(const std::vector<Form> &forms) {
    constexpr size_t ampleBytes = size_t{1} << 20;
    require(cudaMalloc(&buffer_, ampleBytes), "allocate");
    require(DRIVER(cuModuleLoadData)(&module_, moduleOf(forms).c_str()),
            "load the kernels, which need sm_90");
  }

  Values run(size_t form, const std::vector<Values> &operands) {
    constexpr unsigned warpSize = 32;
    const auto warps = static_cast<unsigned>(divideRoundingUp(operands.size(), warpSize));
    Values words(size_t{warps} * warpSize * wordsPerThread);
    for (size_t thread = 0; thread < operands.size(); ++thread)
      std::ranges::copy(operands[thread], &words[thread * wordsPerThread]);

    CUfunction kernel = nullptr;
    require(DRIVER(cuModuleGetFunction)(&kernel, module_, fmt::format("form{}", form).c_str()),
            "find a kernel");
    const CUlaunchConfig shape{warps, 1, 1, warpSize, 1, 1, 0, nullptr, nullptr, 0};
    void *arguments[] = {static_cast<void *>(&buffer_)};
    const size_t bytes = words.size() * sizeof(uint64_t);
    require(cudaMemcpy(buffer_, words.data(), bytes, cudaMemcpyHostToDevice), "copy the operands");
    require(DRIVER(cuLaunchKernelEx)(&shape, kernel, arguments, nullptr), "launch");
    require(cudaMemcpy(words.data(), buffer_, bytes, cudaMemcpyDeviceToHost), "run a kernel");

    Values results(operands.size());
    for (size_t thread = 0; thread < results.size(); ++thread)
      results[thread] = words[thread * wordsPerThread];
    return results;
  }

private:
  void *buffer_ = nullptr;
  CUmodule module_ = nullptr;
};

uint64_t digestOf(const Form &form, const std::vector<Values> &operands) {
  const std::string text = fmt::format("{} {}", form.code, operands);
  return XXH3_64bits(text.data(), text.size());
}

int record() {
  const std::vector<Form> forms = allForms();
  Kernels kernels(forms);
  for (size_t index = 0; index < forms.size(); ++index) {
    const std::vector<Values> operands = edgeOperands(forms[index].operandTypes);
    fmt::print("{} {:x} {:x}\n", forms[index].spelling, digestOf(forms[index], operands),
               fmt::join(kernels.run(index, operands), " "));
  }
  return 0;
}

/// Prints the first that differs.
bool agree(const Form &form, const std::vector<Values> &operands, const Values &results,
           const Values &recorded) {
  std::vector<size_t> wrong;
  for (size_t index = 0; index < results.size(); ++index)
    if (results[index] != recorded[index] &&
        !(form.isApproximate() && areClose(form.resultType, results[index], recorded[index])))
      wrong.push_back(index);
  if (!wrong.empty())
    fmt::print("{}: {} of {} results differ; {:#x} gives {:#x}, not {:#x}\n", form.spelling, wrong.size(),
               results.size(), fmt::join(operands[wrong[0]], ", "), results[wrong[0]], recorded[wrong[0]]);
  return wrong.empty();
}

int check(const std::string &file) {
  const std::vector<Form> forms = allForms();
  Kernels kernels(forms);
  size_t checked = 0, differing = 0;
  std::istringstream lines(readTextFile(file));
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    std::string spelling;
    uint64_t digest = 0;
    if (!(words >> spelling) || spelling.starts_with('#'))
      continue;
    words >> std::hex >> digest;
    const Values recorded(std::istream_iterator<uint64_t>(words), {});
    const auto form = std::ranges::find(forms, spelling, &Form::spelling);
    if (form == forms.end())
      fail("{} names {}, which is no known form", file, spelling);
    const std::vector<Values> operands = edgeOperands(form->operandTypes);
    if (digest != digestOf(*form, operands) || recorded.size() != operands.size())
      fail("the line of {} in {} is damaged, or was recorded with other operands", spelling, file);
    ++checked;
    differing += !agree(*form, operands, kernels.run(form - forms.begin(), operands), recorded);
  }
  if (checked == 0)
    fail("{} holds no results", file);
  fmt::print("{} of {} forms agree\n", checked - differing, checked);
  return differing == 0 ? 0 : 1;
}

int dispatch(const std::vector<std::string> &words) {
  if (words.size() == 1 && words[0] == "record")
    return record();
  if (words.size() == 2 && words[0] == "check")
    return check(words[1]);
  if (words.size() != 1 || words[0] != "ptx")
    fail("write `hone-forms record`, `hone-forms check FILE` or `hone-forms ptx`");
  fmt::print("{}", moduleOf(allForms()));
  return 0;
}

} // namespace
} // namespace hone::instruction_forms

int main(int argc, char **argv) {
  try {
    return hone::instruction_forms::dispatch({argv + 1, argv + argc});
  } catch (const std::exception &error) {
    fmt::print(stderr, "hone-forms: error: {}\n", error.what());
    return 2;
  }
}
