#include "core/analysis/scopes/op_names.h"

#include <algorithm>

#include <absl/algorithm/container.h>
#include <absl/container/inlined_vector.h>
#include <absl/strings/match.h>
#include <absl/strings/strip.h>

#include "core/base/limits.h"

namespace hloscope {
namespace {

using Parts = absl::InlinedVector<absl::string_view, 16>;

constexpr absl::string_view kTransformations[] = {
    "checkpoint", "closed_call", "core_call",       "custom_jvp_call", "custom_vjp_call_jaxpr",
    "pjit",       "remat",       "custom_vjp_call", "remat2",          "scan",
    "shard_map",  "while"};

// Slashes in brackets do not count. Of several names that XLA has joined, it takes the first.
Parts SplitAtSlashes(absl::string_view name) {
  Parts parts;
  size_t begin = 0;
  size_t end = 0;
  for (int depth = 0; end < name.size() && parts.size() < kMaxNesting; ++end) {
    const char c = name[end];
    depth += (c == '(' || c == '[') - (c == ')' || c == ']');
    if (depth > 0 || (c != '/' && c != ';')) continue;
    if (c == ';') break;
    parts.push_back(name.substr(begin, end - begin));
    begin = end + 1;
  }
  parts.push_back(name.substr(begin, end - begin));
  return parts;
}

// Whether JAX or a library of loops made up the scope at `index`, which is not the last part.
bool IsTransformation(const Parts& parts, size_t index) {
  const absl::string_view name = parts[index].substr(0, parts[index].find('['));
  const bool is_einsum = absl::StrContains(name, "->");
  const bool is_in_loop = index > 0 && absl::StartsWith(parts[index - 1], "while");
  if (name == "cond") return is_in_loop || absl::StartsWith(parts[index + 1], "branch_");
  if (name == "body" || name == "body_pred") return is_in_loop;
  const bool is_equinox_loop = absl::StartsWith(name, "checkpointed-");
  return is_einsum || is_equinox_loop ||
         (absl::StartsWith(name, "branch_") && absl::EndsWith(name, "_fun")) ||
         absl::c_linear_search(kTransformations, name);
}

// "transpose(jvp(Net))", taken apart.
struct Unwrapped {
  absl::string_view name;
  Phase phase = Phase::kNone;
  bool is_jitted = false;
};

Unwrapped Unwrap(absl::string_view part) {
  Unwrapped result = {part};
  for (size_t open; absl::EndsWith(part, ")") && (open = part.find('(')) != part.npos;) {
    const absl::string_view wrapper = part.substr(0, open);
    if (absl::StrContains(wrapper, ' ')) break;
    if (wrapper == "transpose") result.phase = Phase::kBackward;
    if (wrapper == "jvp" && result.phase == Phase::kNone) result.phase = Phase::kForward;
    result.is_jitted |= wrapper == "jit" || wrapper == "pjit";
    result.name = part = part.substr(open + 1, part.size() - open - 2);
  }
  return result;
}

bool IsAnonymous(absl::string_view function) {
  return function == "main" || absl::StartsWith(function, "_") || absl::StartsWith(function, "<");
}

}  // namespace

NameScopes ParseOpName(absl::string_view op_name, absl::string_view caller_op_name) {
  const Parts parts = SplitAtSlashes(op_name);
  const Parts outer = SplitAtSlashes(caller_op_name);
  const size_t known =
      std::mismatch(parts.begin(), parts.end(), outer.begin(), outer.end()).first - parts.begin();

  NameScopes scopes;
  std::vector<absl::string_view>& names = scopes.names;
  names.reserve(parts.size() - known);
  if (absl::StartsWith(parts.back(), "aten__") && absl::StrContains(parts.back(), "_backward")) {
    scopes.phase = Phase::kBackward;
  }
  for (size_t i = known; i + 1 < parts.size(); ++i) {
    if (IsTransformation(parts, i)) continue;
    auto [name, phase, is_jitted] = Unwrap(parts[i]);
    if (phase != Phase::kNone) {
      if (scopes.phase != Phase::kBackward) scopes.phase = phase;
      // Under a checkpoint, the backward pass spells out the forward scopes once more.
      names.erase(absl::c_find(names, name), names.end());
    }
    if (name.empty() || (is_jitted && (i == 0 || IsAnonymous(name)))) continue;
    // Flax calls the scope of a method "decoder.embed", inside "decoder".
    if (absl::string_view method = name; !names.empty() &&
                                         absl::ConsumePrefix(&method, names.back()) &&
                                         absl::ConsumePrefix(&method, ".") && !method.empty()) {
      name = method;
    }
    names.push_back(name == "rematted_computation" ? kRecomputed : name);
  }
  return scopes;
}

}  // namespace hloscope
