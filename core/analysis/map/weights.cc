#include "core/analysis/map/weights.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>

#include "core/analysis/map/parameter_names.h"

namespace hloscope {
namespace {

constexpr size_t kMinWordLength = 4;
constexpr double kSharesOfNames[] = {0.85, 0.5};  // The first that gives a name counts.

// The entry's arrays that the heavy ones read, also through a loop's state.
Instructions WeightsOf(InstructionSpan ops, const OpRoles& roles) {
  Instructions weights;
  absl::flat_hash_set<Op> seen;
  for (const Op op : ops) {
    if (roles.HeavyOp(op) == nullptr) continue;
    roles.ForEachInput(op, [&](Op value, Op) {
      const Op weight = roles.ParameterOf(value);
      if (weight && weight->shape().is_array() && !weight->shape().is_scalar() &&
          seen.insert(weight).second)
        weights.push_back(weight);
    });
  }
  return weights;
}

// "params/encoder/query/" for each, sorted. If some are kernels, the others are biases or inputs.
std::vector<std::string> PathsOf(const Instructions& weights) {
  std::vector<std::string> kernels, others;
  for (const Op weight : weights) {
    std::vector<absl::string_view> name = ParameterName(*weight);
    if (name.size() < 2) continue;
    const bool is_kernel =
        absl::StartsWith(name.back(), "weight") || name.back() == "kernel" || name.back() == "w";
    if (is_kernel) name.pop_back();
    (is_kernel ? kernels : others).push_back(absl::StrJoin(name, "/") + "/");
  }
  if (kernels.empty()) kernels.swap(others);
  absl::c_sort(kernels);
  return kernels;
}

// What two paths begin with, without a scrap of a word, and without "params/" alone.
absl::string_view SharedBeginning(absl::string_view a, absl::string_view b) {
  if (a == b) return a.substr(0, a.size() - 1);
  absl::string_view shared = a.substr(0, absl::c_mismatch(a, b).first - a.begin());
  const size_t word = shared.find_last_of("/_") + 1;
  if (shared.size() - word < kMinWordLength)
    shared = shared.substr(0, std::max<size_t>(word, 1) - 1);
  const bool is_root = shared.size() == a.find('/') && shared.size() == b.find('/');
  const size_t part = shared.rfind('/') + 1;
  return is_root || shared.size() - part < 2 ? "" : shared;
}

}  // namespace

std::string NameByWeights(InstructionSpan ops, const OpRoles& roles) {
  const std::vector<std::string> paths = PathsOf(WeightsOf(ops, roles));
  for (const double share : kSharesOfNames) {
    const auto count =
        static_cast<size_t>(std::floor(share * static_cast<double>(paths.size()))) + 1;
    absl::string_view longest;
    for (size_t i = 0; i + count <= paths.size(); ++i) {
      const absl::string_view shared = SharedBeginning(paths[i], paths[i + count - 1]);
      if (shared.size() > longest.size()) longest = shared;
    }
    if (!longest.empty()) return std::string(longest.substr(longest.rfind('/') + 1));
  }
  return "";
}

bool ScansOverWeights(Op loop, const OpRoles& roles) {
  const Instructions weights = WeightsOf({loop}, roles);
  const std::optional<int64_t> trips = roles.TripsOf(loop);
  const auto is_stack = [&](Op weight) {
    const Shape& shape = weight->shape();  // One loop of layers may lie in another.
    return (shape.rank() > 1 && shape.dimension(0) == trips) ||
           (shape.rank() > 3 && shape.dimension(1) == trips);
  };
  return 2 * absl::c_count_if(weights, is_stack) > std::ssize(weights);
}

}  // namespace hloscope
