#include "core/diff/patterns/expression.h"

#include <algorithm>
#include <cstdint>

#include <absl/algorithm/container.h>
#include <absl/container/inlined_vector.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>

#include "core/io/text/printer.h"
#include "core/ir/flow/value_flow.h"

namespace hloscope {
namespace {

constexpr int kMaxOpsEachSide = 7;
constexpr size_t kMaxOperandsShown = 4;
// Larger places are not searched for their inputs.
constexpr size_t kMaxSearched = 64;

class ExpressionWriter {
 public:
  ExpressionWriter(const ModuleDiff& diff, const Place& place) : diff_(diff), place_(place) {}

  std::optional<Expressions> Run(const SharedValue& output) && {
    reads_new_input_ = IsNewInput(output.before) || IsNewInput(output.after);
    for (const Side side : kSides) {
      side_ = side;
      budget_ = kMaxOpsEachSide;
      Write(output.on(side), /*user=*/nullptr);
      if (budget_ < 0) return std::nullopt;
    }
    return std::move(written_);
  }

 private:
  void Append(absl::string_view exact, absl::string_view general) {
    absl::StrAppend(&written_.exact[ToIndex(side_)], exact);
    absl::StrAppend(&written_.general[ToIndex(side_)], general);
  }
  void Append(absl::string_view text) { Append(text, text); }

  bool IsOnOneSide(Op op) const {
    const DiffState state = diff_.Of(op).state;
    return state == DiffState::kAdded || state == DiffState::kRemoved;
  }

  static bool IsPassedIn(Op op) {
    return op->opcode() == Opcode::kParameter ||
           (op->opcode() == Opcode::kGetTupleElement && op->operand_count() == 1 &&
            op->operand(0)->opcode() != Opcode::kTuple);
  }
  bool IsNewInput(Op op) const { return IsPassedIn(op) && IsOnOneSide(op); }

  // A place holds what makes it whole, but how a value was made says nothing where the other side
  // is simply handed the result.
  bool IsInput(Op op, Op user) const {
    if (IsPassedIn(op) || !absl::c_linear_search(place_.on(side_), op)) return true;
    if (user == nullptr || IsOnOneSide(op) || op->operands().empty()) return false;
    return reads_new_input_;
  }

  // Letters go by first use.
  void WriteInput(Op op) {
    const auto input =
        absl::c_find_if(place_.inputs, [&](auto& each) { return each.on(side_) == op; });
    const Op key = input != place_.inputs.end() && input->before != nullptr ? input->before
                   : diff_.Of(op).before != nullptr                         ? diff_.Of(op).before
                                                                            : op;
    if (!absl::c_linear_search(inputs_, key)) inputs_.push_back(key);
    const auto number = absl::c_find(inputs_, key) - inputs_.begin();
    Append(std::string(1, static_cast<char>('a' + std::min<int64_t>(number, 25))));
  }

  void WriteConstant(Op op) {
    const bool has_value = op->literal() != nullptr && op->shape().is_scalar();
    Append(has_value ? PrintLiteral(*op->literal()) : "constant", "constant");
  }

  // A scalar that is spread out for an elementwise op reads as that scalar.
  void Write(Op op, Op user) {
    if (budget_ < 0) return;
    if (IsNewInput(op)) return Append(side_ == Side::kAfter ? "new input" : "old input");
    if (IsInput(op, user)) return WriteInput(op);
    if (op->opcode() == Opcode::kConstant) return WriteConstant(op);
    if (user != nullptr && IsElementwise(user->opcode()) && IsSpreadScalar(op) &&
        op->operand(0)->opcode() == Opcode::kConstant) {
      return WriteConstant(op->operand(0));
    }
    --budget_;
    Append(op->opcode_spelling());
    if (op->opcode() == Opcode::kConvert && op->shape().is_array()) {
      Append(absl::StrCat("<", Spelling(op->shape().element_type()), ">"), "");
    }
    if (op->opcode() == Opcode::kCustomCall) {
      const std::string& target = op->attributes<CustomCallAttributes>().target;
      Append(absl::StrCat("<", absl::CHexEscape(target), ">"));
    }
    if (op->operands().empty()) return;
    if (op->opcode() == Opcode::kTuple && user != nullptr &&
        user->opcode() == Opcode::kGetTupleElement && user->tuple_index() >= 0 &&
        user->tuple_index() < op->operand_count()) {
      Append("(");
      Write(op->operand(user->tuple_index()), op);
      return Append(", …)");
    }
    // Indices and the like are as many as there are dimensions, which is a matter of size.
    const size_t count = op->operands().size();
    const size_t shown = op->opcode() == Opcode::kDynamicSlice         ? 1
                         : op->opcode() == Opcode::kDynamicUpdateSlice ? 2
                         : count > kMaxOperandsShown                   ? 1
                                                                       : count;
    for (size_t i = 0; i < std::min(shown, count); ++i) {
      Append(i == 0 ? "(" : ", ");
      Write(op->operands()[i], op);
    }
    Append(shown < count ? ", …)" : ")");
  }

  const ModuleDiff& diff_;
  const Place& place_;
  Side side_ = Side::kBefore;
  int budget_ = 0;
  bool reads_new_input_ = false;
  absl::InlinedVector<Op, 8> inputs_;
  Expressions written_;
};

}  // namespace

std::optional<Expressions> ExpressionsOf(const ModuleDiff& diff, const Place& place,
                                         const SharedValue& output) {
  if (place.before.size() + place.after.size() + place.inputs.size() > kMaxSearched) {
    return std::nullopt;
  }
  return ExpressionWriter(diff, place).Run(output);
}

}  // namespace hloscope
