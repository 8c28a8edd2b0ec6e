#include "core/eval/pull/element_sources.h"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include <absl/strings/str_cat.h>

#include "core/base/status_macros.h"
#include "core/base/wording.h"
#include "core/eval/inspection.h"
#include "core/eval/pull/combine.h"
#include "core/eval/pull/puller.h"
#include "core/io/text/printer.h"
#include "core/ir/flow/value_flow.h"

namespace hloscope {
namespace {

// By the number of an operand and an index into it.
using UsedElements = std::map<std::pair<int64_t, ShapeIndex>, eval::Positions>;

const Literal& PartAt(const Literal& value, DimSpan index) {
  return index.empty() ? value : PartAt(value.elements()[index[0]], index.subspan(1));
}

// Each takes a run, so only those that are needed are fetched. After a failure they are zeros.
class OperandValues {
 public:
  OperandValues(const HloInstruction& op,
                std::function<absl::StatusOr<Literal>(InstructionId)> fetch)
      : op_(op), fetch_(std::move(fetch)) {}

  const Literal& operator[](int64_t number) {
    const HloInstruction& operand = *op_.operand(number);
    const auto [known, is_new] = values_.try_emplace(operand.id());
    if (!is_new) return known->second;
    absl::StatusOr<Literal> value = status_.ok() ? fetch_(operand.id()) : status_;
    status_.Update(value.status());
    return known->second = value.ok() ? *std::move(value) : Literal::Zeros(operand.shape());
  }
  const absl::Status& status() const { return status_; }

 private:
  const HloInstruction& op_;
  std::function<absl::StatusOr<Literal>(InstructionId)> fetch_;
  std::map<InstructionId, Literal> values_;
  absl::Status status_;
};

absl::StatusOr<UsedElements> UsedByOp(const HloInstruction& op, const Shape& result,
                                      int64_t position, OperandValues& operands) {
  const auto read = [&](int64_t operand, eval::PositionSpan positions) -> absl::StatusOr<Literal> {
    return eval::Taken(operands[operand], positions);
  };
  HLOSCOPE_ASSIGN_OR_RETURN(
      std::vector<eval::Sources> sources,
      eval::SourcesOf(op, result, {position}, read, eval::kMostPulledElements));
  UsedElements used;
  for (int64_t i = 0; i < std::ssize(sources); ++i) used[{i, {}}] = std::move(sources[i].positions);
  return used;
}

absl::StatusOr<UsedElements> UsedByCall(const HloInstruction& call, int64_t array, int64_t position,
                                        OperandValues& operands, const EvalOptions& options) {
  HLOSCOPE_ASSIGN_OR_RETURN(const auto body, eval::FlatModule::Of(*call.callee()));
  UsedElements used;
  const auto read = [&](int64_t operand, const ShapeIndex& index, eval::PositionSpan positions) {
    std::ranges::copy(positions, std::back_inserter(used[{operand, index}]));
    return eval::Taken(PartAt(operands[operand], index), positions);
  };
  HLOSCOPE_RETURN_IF_ERROR(
      eval::Puller(body, read, options).Pull(body.outputs[array], {position}).status());
  for (auto& [operand, positions] : used) {
    std::ranges::sort(positions);
    positions.erase(std::ranges::unique(positions).begin(), positions.end());
  }
  return used;
}

// Continues "%y[0,1] ".
std::string RuleOf(const HloInstruction& op, const ElementSources& sources) {
  const auto& operands = sources.operands;
  if (operands.empty()) return "is made from no element of an operand";
  const bool is_steered = std::ranges::any_of(operands, &ElementSources::Operand::steers);
  switch (IsPlainCall(op) ? eval::Dependence::kWhole : eval::DependenceOf(op)) {
    case eval::Dependence::kMoves:
      return is_steered ? "is a copy of one element, which indices chose"
                        : "is a copy of one element";
    case eval::Dependence::kMultiplies:
      return absl::StrCat("is the sum of ", Count(operands[0].count, "product"), ", pair by pair");
    case eval::Dependence::kFolds:
      if (op.opcode() == Opcode::kScatter && std::ssize(operands) == op.operand_count() / 2) {
        return "is left as it was: no update lands on it";
      }
      return absl::StrCat("is what %", op.callees().back()->name(), " makes of these");
    default:
      return "is computed from these";
  }
}

}  // namespace

absl::StatusOr<ElementSources> SourcesOfElement(const HloModule& module,
                                                const std::vector<Literal>& arguments,
                                                InstructionId instruction, int64_t array,
                                                DimSpan index, const CallPath& path,
                                                const EvalOptions& options) {
  const HloInstruction& op = *module.Find(instruction);
  std::vector<Shape> arrays;
  op.shape().ForEachLeaf([&](const ShapeIndex&, const Shape& leaf) {
    if (leaf.is_array()) arrays.push_back(leaf);
  });
  const auto is_within = [](int64_t at, int64_t size) { return at >= 0 && at < size; };
  if (!is_within(array, std::ssize(arrays)) ||
      !std::ranges::equal(index, arrays[array].dimensions(), is_within)) {
    return Invalid("%s is %s, which has no element %s", op.Ref(),
                   op.shape().ToStringWithoutLayout(), IndexText(index));
  }
  if (!IsPlainCall(op) && eval::DependenceOf(op) == eval::Dependence::kWhole) {
    return Invalid("single elements are not traced through this %s", op.opcode_spelling());
  }
  OperandValues operands(
      op, [&](InstructionId id) { return ValueAt(module, arguments, id, path, options); });
  const int64_t position = eval::PositionOf(index, arrays[array].dimensions());
  HLOSCOPE_ASSIGN_OR_RETURN(const UsedElements used,
                            IsPlainCall(op) ? UsedByCall(op, array, position, operands, options)
                                            : UsedByOp(op, arrays[array], position, operands));
  ElementSources sources;
  for (const auto& [part, positions] : used) {
    if (positions.empty()) continue;
    const auto& [number, within] = part;
    const Literal& values = PartAt(operands[number], within);
    ElementSources::Operand& operand = sources.operands.emplace_back(
        ElementSources::Operand{op.operand(number)->id(), op.operand(number)->Ref(),
                                eval::Steers(op, number), std::ssize(positions)});
    if (!within.empty()) operand.name += Braced(within);
    for (const int64_t each :
         eval::PositionSpan(positions).subspan(0, ElementSources::kMostListed)) {
      operand.elements.push_back(
          {IndexAt(values.shape().dimensions(), each), PrintElement(values, each)});
    }
  }
  HLOSCOPE_RETURN_IF_ERROR(operands.status());
  sources.rule = absl::StrCat(op.Ref(), IndexText(index), " ", RuleOf(op, sources), ".");
  return sources;
}

}  // namespace hloscope
