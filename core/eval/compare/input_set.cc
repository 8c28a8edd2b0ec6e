#include "core/eval/compare/input_set.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include <absl/strings/str_cat.h>

namespace hloscope::eval {

std::string Input::Describe() const {
  if (given == nullptr) return absl::StrCat(Info(style).description, " (seed ", seed, ")");
  if (given->file.empty()) return "the given input";
  return absl::StrCat("the arguments in ", std::filesystem::path(given->file).filename().string());
}

InputSet::InputSet(std::shared_ptr<const HloModule> module, const HloModule& other,
                   const Inputs& inputs, int rounds, int64_t room_in_bytes,
                   absl::Span<const InputStyle> only)
    : module_(std::move(module)), maker_(*module_) {
  maker_.AddConstantsOf(*module_);
  maker_.AddConstantsOf(other);
  for (const Snapshot& snapshot : inputs.given) {
    if (FitParameters(snapshot.arguments, *module_)) given_.push_back(snapshot);
  }
  for (const Snapshot& snapshot : given_)
    inputs_.push_back({.given = &snapshot, .seed = inputs.seed});
  essential_count_ = size();

  std::vector<InputStyle> styles;
  for (const InputStyleInfo& info : AllInputStyles()) {
    if (!only.empty() && std::ranges::count(only, info.style) == 0) continue;
    if (maker_.HasUseFor(info.style)) styles.push_back(info.style);
  }
  if (module_->entry()->parameter_count() == 0) rounds = std::min(rounds, 1);
  for (int round = 0; round < rounds; ++round) {
    for (const InputStyle style : styles) inputs_.push_back({nullptr, style, inputs.seed + round});
    if (round == 0) essential_count_ = size();
  }

  // Two modules give a result each as written and wide, which is up to four times as large.
  const ProgramShape signature = module_->entry()->Signature();
  const double bytes_of_one =
      1.0 * Shape::Tuple(signature.parameters).ByteSize() + 10.0 * signature.result.ByteSize();
  keeps_values_ = bytes_of_one * size() <= static_cast<double>(room_in_bytes);
  kept_.resize(inputs_.size());
}

std::vector<Literal> InputSet::Arguments(int index) const {
  const Input& input = inputs_[index];
  if (input.given != nullptr) return input.given->arguments;
  if (!keeps_values_) return maker_.Arguments(input.seed, input.style);
  Kept& kept = kept_[index];
  std::call_once(kept.made, [&] { kept.arguments = maker_.Arguments(input.seed, input.style); });
  return kept.arguments;
}

}  // namespace hloscope::eval
