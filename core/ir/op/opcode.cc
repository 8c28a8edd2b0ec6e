#include "core/ir/op/opcode.h"

#include <absl/container/flat_hash_map.h>

namespace hloscope {
namespace {

using enum OpcodeInfo::Trait;

constexpr Arity Exactly(int count) { return {count, count}; }
constexpr Arity AtLeast(int count) { return {count, std::numeric_limits<int>::max()}; }

}  // namespace

constexpr OpcodeInfo kOpcodes[] = {
#define HLOSCOPE_OPCODE(enumerator, spelling, arity, attributes, types, callees, category, traits, \
                        text)                                                                      \
  {Opcode::enumerator,   spelling, arity, OperandTypes::types, Callees::callees,                   \
   OpCategory::category, traits,   text},
#include "core/ir/op/opcodes.def"
#undef HLOSCOPE_OPCODE
};

absl::Span<const OpcodeInfo> AllOpcodes() { return kOpcodes; }

std::optional<Opcode> ParseOpcode(absl::string_view spelling) {
  static const auto kBySpelling = [] {
    absl::flat_hash_map<absl::string_view, Opcode> opcodes;
    for (const OpcodeInfo& info : kOpcodes) {
      if (info.opcode != Opcode::kUnknown) opcodes.emplace(info.spelling, info.opcode);
    }
    return opcodes;
  }();
  const auto found = kBySpelling.find(spelling);
  return found == kBySpelling.end() ? std::nullopt : std::optional(found->second);
}

std::optional<int64_t> CalleeCount(Opcode opcode) {
  switch (Info(opcode).callees) {
    case Callees::kNone:
      return 0;
    case Callees::kToApply:
    case Callees::kCalls:
      return 1;
    case Callees::kConditionAndBody:
    case Callees::kSelectAndScatter:
      return 2;
    case Callees::kBranches:
    case Callees::kList:
      break;
  }
  return std::nullopt;
}

}  // namespace hloscope
