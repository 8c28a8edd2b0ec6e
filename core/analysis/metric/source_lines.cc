#include "core/analysis/metric/source_lines.h"

#include <algorithm>
#include <filesystem>
#include <utility>
#include <vector>

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include "core/analysis/cost.h"
#include "core/ir/flow/value_flow.h"

namespace hloscope {
namespace {

using enum Opcode;

int Weight(Op op) {
  switch (Info(op->opcode()).category) {
    case OpCategory::kContraction:
      return 5;
    case OpCategory::kReduction:
      return 4;
    case OpCategory::kElementwise:
      return op->shape().is_scalar() ? 0 : 2;
    case OpCategory::kMovement:
    case OpCategory::kCopy:
      return op->opcode() == kDynamicUpdateSlice || op->opcode() == kGather ? 3 : 1;
    default:
      return 0;
  }
}

}  // namespace

Op MainOpOf(Op op) {
  if (op->opcode() != kFusion || !IsPlainCall(*op)) return op;
  Op main = op->callee()->root();
  for (const Op inside : op->callee()->instructions()) {
    if (Weight(inside) > 0 && Weight(inside) >= Weight(main)) main = inside;
  }
  return main;
}

std::string WorkName(Op op) {
  const Op main = MainOpOf(op);
  return absl::StrCat(KernelName(*main), main != op ? " fusion" : "");
}

std::string SourceLineOf(const HloInstruction& op) {
  const std::vector<SourceFrame> stack = op.parent()->parent()->header().StackOf(op.metadata());
  if (stack.empty()) return "";
  const auto own = std::ranges::find_if(
      stack, [](const SourceFrame& frame) { return !absl::StrContains(frame.file, "-packages/"); });
  const SourceFrame& frame = own != stack.end() ? *own : stack.front();
  return absl::StrCat(std::filesystem::path(frame.file).filename().string(), ":", frame.line);
}

std::string SourceLines::Written(const HloInstruction& op) {
  const int32_t frame = op.metadata().stack_frame_id;
  if (frame == 0) return SourceLineOf(op);
  const auto [known, is_new] = by_frame_.try_emplace(frame);
  if (is_new) known->second = SourceLineOf(op);
  return known->second;
}

std::string SourceLines::Of(Op op) {
  const Op main = MainOpOf(op);
  const bool moves = main->opcode() == kCopy || main->opcode() == kDynamicUpdateSlice;
  if (moves && op->shape().is_array()) return Written(*AuthorOf({op}));
  return Written(HasLine(main) ? *main : *op);
}

Op SourceLines::AuthorOf(const ValuePart& array, Op call) {
  constexpr int kMostSteps = 16;
  const auto author = [&](Op op, Op caller) {
    const bool is_shared = caller != nullptr && op->parent()->callers().size() > 1;
    return caller != nullptr && (is_shared || !HasLine(op)) && HasLine(caller) ? caller : op;
  };
  const Op main = MainOpOf(array.instruction);
  const Op own = author(HasLine(main) ? main : array.instruction, call);
  bool goes_on = !HasLine(own);
  CalledValue value = {array, call != nullptr ? Instructions{call} : Instructions()};
  for (int step = 0; step < kMostSteps; ++step) {
    value = tracer_.Origin(std::move(value));
    const Op maker = value.part.instruction;
    if (maker == nullptr || maker->opcode() == kParameter || maker->opcode() == kConstant) break;
    if (maker->opcode() == kDynamicUpdateSlice) {
      goes_on = true;
      value = value.Operand(1);
    } else if (KeepsElements(*maker)) {
      value = value.Operand(0);
    } else {
      const Op found = HasLine(maker) || value.callers.empty() ? maker : value.callers.back();
      return goes_on && HasLine(found) ? found : own;
    }
  }
  return own;
}

}  // namespace hloscope
