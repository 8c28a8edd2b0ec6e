#include "core/passes/lost_attributes.h"

#include <optional>

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_format.h>

namespace hloscope {
namespace {

bool IsDotOrConvolution(const HloInstruction* instruction) {
  return instruction != nullptr &&
         (instruction->opcode() == Opcode::kDot || instruction->opcode() == Opcode::kConvolution);
}

const PrecisionConfig& PrecisionOf(const Attributes& attributes) {
  const auto* dot = attributes.get_if<DotAttributes>();
  return dot != nullptr ? dot->precision : attributes.get<ConvolutionAttributes>().precision;
}

// The key of an attribute that `before` has and `after` lacks. Operands may have changed places.
std::optional<absl::string_view> LostKey(const Attributes& before, const Attributes& after) {
  const PrecisionConfig& had = PrecisionOf(before);
  const PrecisionConfig& has = PrecisionOf(after);
  if (!had.operands.empty() && !absl::c_is_permutation(had.operands, has.operands)) {
    return "operand_precision";
  }
  if (had.algorithm != DotAlgorithm::kUnset && had.algorithm != has.algorithm) return "algorithm";
  const auto* old = before.get_if<ConvolutionAttributes>();
  const auto* now = after.get_if<ConvolutionAttributes>();
  if (old == nullptr || now == nullptr) return std::nullopt;
  if (old->feature_group_count > 1 && now->feature_group_count == 1) return "feature_group_count";
  if (old->batch_group_count > 1 && now->batch_group_count == 1) return "batch_group_count";
  return std::nullopt;
}

// The dots and convolutions that a rewrite built, rather than copied, and that are still there.
Instructions BuiltBy(const Rewrite& rewrite, const HloModule& module) {
  absl::flat_hash_set<InstructionId> copies;
  for (const Rewrite::Copy& each : rewrite.copies) {
    if (IsDotOrConvolution(module.Find(each.copy))) copies.insert(each.copy);
  }
  Instructions built;
  for (const InstructionId id : rewrite.added) {
    if (IsDotOrConvolution(module.Find(id)) && !copies.contains(id))
      built.push_back(module.Find(id));
  }
  return built;
}

}  // namespace

AttributeWatch::AttributeWatch(const HloModule& module) : module_(module) {
  for (const HloInstruction* each : module.instructions()) {
    if (IsDotOrConvolution(each)) watched_.emplace(each->id(), Watched{each, each->attributes()});
  }
}

std::vector<Diagnostic> AttributeWatch::Losses(absl::Span<const Rewrite> rewrites) const {
  std::vector<Diagnostic> losses;
  absl::flat_hash_set<InstructionId> reported;
  // One of the `replacements` must have all that the instruction had.
  const auto check = [&](const Rewrite& rewrite, InstructionId id, InstructionSpan replacements) {
    const auto found = watched_.find(id);
    if (found == watched_.end() || replacements.empty() ||
        !IsDotOrConvolution(replacements.front()))
      return;
    const Watched& old = found->second;
    const auto lost = [&](auto* replacement) {
      return LostKey(old.attributes, replacement->attributes());
    };
    const HloInstruction* replacement = replacements.front();
    if (!absl::c_all_of(replacements, lost) || !reported.insert(replacement->id()).second) return;
    losses.push_back(
        {.span = old.instruction->span(),
         .message = absl::StrFormat("%s lost the %s of %s %s", rewrite.pass, *lost(replacement),
                                    old.instruction->opcode_spelling(), old.instruction->Ref()),
         .notes = {absl::StrFormat("after rule %s, %s lacks it", rewrite.rule, replacement->Ref())},
         .instruction = replacement->id()});
  };
  for (const Rewrite& rewrite : rewrites) {
    for (const InstructionId id : rewrite.changed) check(rewrite, id, {module_.Find(id)});
    for (const auto& [from, copy] : rewrite.copies) check(rewrite, from, {module_.Find(copy)});
    const Instructions built = BuiltBy(rewrite, module_);
    for (const InstructionId id : rewrite.removed) check(rewrite, id, built);
  }
  return losses;
}

}  // namespace hloscope
