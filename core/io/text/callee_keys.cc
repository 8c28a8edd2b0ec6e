#include "core/io/text/callee_keys.h"

#include <absl/strings/match.h>

#include "core/io/text/annotation_spellings.h"
#include "core/io/text/scanner.h"
#include "core/ir/computation.h"

namespace hloscope {

CalleeKeys CalleeKeysOf(Opcode opcode) {
  static constexpr absl::string_view kToApply[] = {"to_apply"};
  static constexpr absl::string_view kCalls[] = {"calls"};
  static constexpr absl::string_view kLoop[] = {"condition", "body"};
  static constexpr absl::string_view kSelectAndScatter[] = {"select", "scatter"};
  static constexpr absl::string_view kBranches[] = {"true_computation", "false_computation"};
  if (opcode == Opcode::kUnknown) return {};
  switch (Info(opcode).callees) {
    case Callees::kNone:
      return {};
    case Callees::kToApply:
      return {kToApply};
    case Callees::kCalls:
      return {kCalls};
    case Callees::kConditionAndBody:
      return {kLoop};
    case Callees::kSelectAndScatter:
      return {kSelectAndScatter};
    case Callees::kBranches:
      return {kBranches, "branch_computations"};
    case Callees::kList:
      return {kToApply, "called_computations"};
  }
  return {};
}

std::vector<absl::string_view> PossibleCalleeNames(const Annotations& annotations) {
  std::vector<absl::string_view> words;
  for (const auto& [key, value] : annotations.unknown) {
    if (absl::StartsWith(key, kUnknownMetadataPrefix)) continue;
    for (size_t start = 0, end = 0; start < value.size(); start = ++end) {
      while (end < value.size() && ContinuesWord(value[end])) ++end;
      if (StartsWord(value[start])) words.emplace_back(&value[start], end - start);
    }
  }
  return words;
}

absl::Span<const HloComputation* const> KnownCallees(const HloInstruction& instruction) {
  absl::Span<const HloComputation* const> callees = instruction.callees();
  const std::vector<absl::string_view> words = PossibleCalleeNames(instruction.annotations());
  for (auto word = words.rbegin(); word != words.rend() && !callees.empty(); ++word) {
    if (*word == callees.back()->name()) callees.remove_suffix(1);
  }
  return callees;
}

}  // namespace hloscope
