#include "core/diff/patterns/shape_rules.h"

#include <cstdint>
#include <cstdlib>
#include <string>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "core/base/wording.h"

namespace hloscope {
namespace {

// How two shapes differ, if they do in one simple way.
struct ShapeStep {
  enum class Kind : uint8_t { kNone, kLayout, kSize, kType, kOther };

  Kind kind = Kind::kNone;
  std::string values;  // "f32 → bf16"
};

std::string LayoutText(const Shape& array) {
  const std::string text = array.WithMissingLayoutsFilled().ToString();
  return text.substr(text.find(']') + 1);
}

std::string SizeText(const Shape& array, int64_t dimension) {
  if (array.dimension(dimension) == Shape::kUnbounded) return "?";
  return absl::StrCat(array.is_dynamic_dimension(dimension) ? "<=" : "",
                      array.dimension(dimension));
}

// Of tuples, the step of the element that changes most.
ShapeStep StepBetween(const Shape& before, const Shape& after) {
  using enum ShapeStep::Kind;
  if (before == after) return {};
  if (before.is_tuple() && after.is_tuple() && before.tuple_size() == after.tuple_size()) {
    ShapeStep most;
    for (int64_t i = 0; i < before.tuple_size(); ++i) {
      ShapeStep step = StepBetween(before.element(i), after.element(i));
      if (step.kind > most.kind) most = std::move(step);
    }
    return most;
  }
  if (!before.is_array() || !after.is_array() || before.rank() != after.rank()) return {kOther};
  if (before.element_type() != after.element_type()) {
    return {kType,
            absl::StrCat(Spelling(before.element_type()), " → ", Spelling(after.element_type()))};
  }
  if (before.dimensions() != after.dimensions() && before.element_count() == after.element_count())
    return {kOther};  // The same elements, arranged otherwise.
  for (int64_t i = 0; i < before.rank(); ++i) {
    if (SizeText(before, i) == SizeText(after, i)) continue;
    return {kSize, absl::StrCat(SizeText(before, i), " → ", SizeText(after, i))};
  }
  return {kLayout, EqualInMemory(before, after)
                       ? "set to the default"
                       : absl::StrCat(LayoutText(before), " → ", LayoutText(after))};
}

PlaceRule RuleFor(const ShapeStep& step, absl::string_view subject) {
  if (step.kind == ShapeStep::Kind::kType) {
    const std::string text = absl::StrCat(subject, " ", step.values);
    return {{text, text, "various ops " + step.values}};
  }
  if (step.kind == ShapeStep::Kind::kSize) {
    // Whatever the op: one new size reaches every kind.
    return {{"size " + step.values, "size " + step.values, "other sizes"}};
  }
  return {{absl::StrCat(subject, ": layout ", step.values),
           absl::StrCat(subject, ": another layout"), "other layouts"}};
}

std::string Growth(int64_t change, absl::string_view noun, absl::string_view owner, bool counted) {
  return absl::StrCat(counted ? Count(std::abs(change), noun) : absl::StrCat(noun, "s"),
                      change > 0 ? " added to a " : " removed from a ", owner);
}

PlaceRule GrowthRule(int64_t change, absl::string_view noun, absl::string_view owner) {
  const std::string general = Growth(change, noun, owner, /*counted=*/false);
  return {{Growth(change, noun, owner, /*counted=*/true), general, general}};
}

int64_t ElementCount(const Shape& shape) { return shape.is_tuple() ? shape.tuple_size() : 1; }

std::optional<PlaceRule> LoopRule(const InstructionDiff& loop) {
  const Shape& before = loop.before->shape();
  const Shape& after = loop.after->shape();
  if (const int64_t more = ElementCount(after) - ElementCount(before); more != 0) {
    return GrowthRule(more, "slot", "loop");
  }
  const ShapeStep step = StepBetween(before, after);
  if (step.kind == ShapeStep::Kind::kNone) return std::nullopt;
  if (step.kind != ShapeStep::Kind::kOther) return RuleFor(step, "loop state");
  const std::string text = "a loop's slots have other shapes";
  return PlaceRule{{text, text, text}};
}

bool IsAdapter(Op op) { return op->opcode() == Opcode::kConvert || op->opcode() == Opcode::kCopy; }

}  // namespace

std::optional<PlaceRule> SignatureRule(const Census& census) {
  std::optional<PlaceRule> rule;
  for (const InstructionDiff* entry : census.changed) {
    const Op op = entry->after;
    if (op->opcode() == Opcode::kWhile) {
      if (std::optional<PlaceRule> loop = LoopRule(*entry)) return loop;
    }
    if (op->opcode() != Opcode::kCall && op->opcode() != Opcode::kConditional) continue;
    const int64_t operands = op->operand_count() - entry->before->operand_count();
    const int64_t results = ElementCount(op->shape()) - ElementCount(entry->before->shape());
    if (operands == 0 && results == 0) continue;
    rule = operands != 0 ? GrowthRule(operands, "operand", op->opcode_spelling())
                         : GrowthRule(results, "result", op->opcode_spelling());
    rule->may_be_knock_on = true;
  }
  return rule;
}

std::optional<PlaceRule> ShapeRule(const Census& census) {
  using enum ShapeStep::Kind;
  if (!census.moved.empty() || !absl::c_all_of(census.removed, IsAdapter) ||
      !absl::c_all_of(census.added, IsAdapter)) {
    return std::nullopt;
  }
  ShapeStep most;
  Op subject = nullptr;
  for (const InstructionDiff* entry : census.changed) {
    ShapeStep step = StepBetween(entry->before->shape(), entry->after->shape());
    // A comparison, say, shows a change of type only in what it reads.
    if (step.kind == kNone && entry->before->operand_count() > 0 &&
        entry->after->operand_count() > 0 && entry->after->operand(0)->shape().is_array()) {
      step = StepBetween(entry->before->operand(0)->shape(), entry->after->operand(0)->shape());
    }
    // Attributes hold sizes, and a constant's value follows its type; else it is another op now.
    const bool may_differ = step.kind == kSize || entry->after->opcode() == Opcode::kConstant;
    if (step.kind == kOther ||
        (!may_differ && entry->before->attributes() != entry->after->attributes())) {
      return std::nullopt;
    }
    if (step.kind == kNone || step.kind < most.kind) continue;
    if (step.kind == most.kind && Significance(entry->after) < Significance(subject)) continue;
    most = std::move(step);
    subject = entry->after;
  }
  if (subject == nullptr) return std::nullopt;
  if (subject->opcode() == Opcode::kConvert && most.kind == kType) {
    return RuleFor(most, "convert:");
  }
  return RuleFor(most, subject->opcode_spelling());
}

}  // namespace hloscope
