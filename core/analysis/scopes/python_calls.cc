#include "core/analysis/scopes/python_calls.h"

#include <optional>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

namespace hloscope {
namespace {

constexpr absl::string_view kDecorators[] = {"decorated", "inner",      "scan_fn",
                                             "wrapped",   "wrapped_fn", "wrapper"};
constexpr absl::string_view kLayerMethods[] = {"__call__", "apply", "call", "forward"};
// A closure with one of these names is better known by the function that made it.
constexpr absl::string_view kBlandNames[] = {"apply_fn", "body", "body_fn", "f",
                                             "fn",       "fun",  "update",  "update_fn"};

std::optional<PythonCall> CallOf(absl::string_view qualified_name) {
  const std::vector<absl::string_view> parts = absl::StrSplit(qualified_name, '.');
  const absl::string_view last = parts.back();
  const bool is_closure = parts.size() > 2 && parts.end()[-2] == "<locals>";
  const absl::string_view name =
      is_closure && absl::c_linear_search(kBlandNames, last) ? parts.end()[-3] : last;
  if (name.empty() || name.front() == '<' || absl::c_linear_search(kDecorators, name)) return {};
  if (is_closure) return PythonCall{name};
  if (parts.size() > 1 && absl::c_linear_search(kLayerMethods, last)) {
    return PythonCall{.name = parts.end()[-2], .is_layer = true};
  }
  return PythonCall{last};
}

}  // namespace

PythonCalls PythonStacks::Of(const OpMetadata& metadata) {
  if (metadata.stack_frame_id == 0) return {};
  const auto [entry, is_new] = by_frame_.try_emplace(metadata.stack_frame_id);
  std::vector<PythonCall>& calls = entry->second;
  if (!is_new) return calls;
  const std::vector<SourceFrame> stack = header_.StackOf(metadata);
  calls.reserve(stack.size());
  int32_t line = 0;
  for (auto frame = stack.rbegin(); frame != stack.rend(); ++frame) {
    const auto [known, is_unknown] = by_function_.try_emplace(frame->function);
    if (is_unknown) known->second = CallOf(known->first);
    std::optional<PythonCall> call = known->second;
    if (!call) continue;
    call->line = std::exchange(line, frame->line);
    if (absl::StripPrefix(header_.name, "jit_") == call->name) {
      calls.clear();
    } else {
      calls.push_back(*call);
    }
  }
  return calls;
}

}  // namespace hloscope
