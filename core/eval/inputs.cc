#include "core/eval/inputs.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <absl/functional/function_ref.h>
#include <absl/strings/str_cat.h>

#include "core/base/file.h"
#include "core/base/status_macros.h"
#include "core/base/wording.h"
#include "core/eval/engine/dynamic_sizes.h"
#include "core/eval/kernels/random_bits.h"
#include "core/io/npy.h"

namespace hloscope {
namespace {

using eval::RandomBits;

// A value whose arrays are made, depth first, by `make`.
absl::StatusOr<Literal> Assemble(
    const Shape& shape, ShapeIndex& index,
    absl::FunctionRef<absl::StatusOr<Literal>(const Shape&, const ShapeIndex&)> make) {
  if (shape.is_array()) return make(shape, index);
  if (!shape.is_tuple()) return Literal::Zeros(shape);
  std::vector<Literal> elements(shape.tuple_size());
  for (int64_t i = 0; i < shape.tuple_size(); ++i) {
    index.push_back(i);
    HLOSCOPE_ASSIGN_OR_RETURN(elements[i], Assemble(shape.element(i), index, make));
    index.pop_back();
  }
  return Literal::Tuple(std::move(elements));
}

absl::StatusOr<Literal> ReadArray(const std::string& path, const HloInstruction& parameter,
                                  const Shape& shape) {
  HLOSCOPE_ASSIGN_OR_RETURN(const std::string contents, ReadFile(path));
  const absl::StatusOr<Literal> array = ParseNpy(contents, shape.element_type());
  const auto misfit = [&](absl::string_view why) {
    return Invalid("%s cannot be the %s of %s: %s", path, shape.ToStringWithoutLayout(),
                   parameter.Ref(), why);
  };
  if (!array.ok()) return misfit(array.status().message());
  bool fits = array->shape().rank() == shape.rank();
  for (int64_t d = 0; fits && d < shape.rank(); ++d) {
    const int64_t size = array->shape().dimension(d);
    fits = shape.is_dynamic_dimension(d) ? size <= shape.dimension(d) : size == shape.dimension(d);
  }
  if (!fits) return misfit(absl::StrCat("it holds ", array->shape().ToStringWithoutLayout()));
  return eval::PaddedTo(*array, shape.dimensions());
}

}  // namespace

void InputMaker::AddConstantsOf(const HloModule& module) {
  for (const HloInstruction* instruction : module.instructions()) {
    const Literal* value = instruction->literal();
    if (value == nullptr || !value->IsSplat() || !std::isfinite(value->GetDouble(0))) continue;
    const bool is_whole = IsInteger(eval::ComputeType(value->element_type()));
    (is_whole ? integer_constants_ : float_constants_).push_back(value->GetDouble(0));
  }
  for (std::vector<double>* constants : {&float_constants_, &integer_constants_}) {
    std::ranges::sort(*constants);
    constants->erase(std::ranges::unique(*constants).begin(), constants->end());
  }
}

SeededArray InputMaker::ArrayOf(const HloInstruction& instruction, const ShapeIndex& index,
                                uint64_t seed, InputStyle style) const {
  // A parameter goes by its number, so that the same seed gives every stage of a dump the same.
  const int64_t number = instruction.opcode() == Opcode::kParameter
                             ? instruction.parameter_number()
                             : -2 - static_cast<int64_t>(ToIndex(instruction.id()));
  uint64_t key = RandomBits(RandomBits(seed, static_cast<int>(style)), number);
  if (index.empty()) key = RandomBits(key, 0);
  for (const int64_t element : index) key = RandomBits(key, element);
  const Shape& shape = instruction.shape().Subshape(index);
  const auto found = needs_.find(std::pair(instruction.id(), index));
  return {shape, found == needs_.end() ? ValueNeeds() : found->second, style, key,
          IsInteger(shape.element_type()) ? integer_constants_ : float_constants_};
}

Literal InputMaker::Make(const HloInstruction& instruction, uint64_t seed, InputStyle style) const {
  ShapeIndex root;
  return *Assemble(instruction.shape(), root, [&](const Shape& shape, const ShapeIndex& index) {
    // Dimensions with the same bound are likely to need the same size.
    Dims sizes = shape.dimensions();
    for (size_t d = 0; d < sizes.size(); ++d) {
      if (!shape.is_dynamic_dimension(d) || sizes[d] == 0) continue;
      const uint64_t key = seed ^ (static_cast<uint64_t>(style) << 32);
      sizes[d] = 1 + static_cast<int64_t>(RandomBits(key, sizes[d]) % sizes[d]);
    }
    return eval::WithRealSizes(ArrayOf(instruction, index, seed, style).Whole(), sizes);
  });
}

std::vector<Literal> InputMaker::Arguments(uint64_t seed, InputStyle style) const {
  std::vector<Literal> arguments;
  for (const HloInstruction* parameter : module_.entry()->parameters()) {
    arguments.push_back(Make(*parameter, seed, style));
  }
  return arguments;
}

bool InputMaker::HasUseFor(InputStyle style) const {
  bool shows = style == InputStyle::kOrdinary;
  for (const HloInstruction* parameter : module_.entry()->parameters()) {
    parameter->shape().ForEachLeaf([&](const ShapeIndex& index, const Shape& leaf) {
      shows = shows || (leaf.is_array() && ArrayOf(*parameter, index, 0, style).ShowsStyle());
    });
  }
  return shows;
}

absl::StatusOr<std::vector<Literal>> Inputs::Arguments(const HloModule& module,
                                                       const EvalOptions& options) const {
  HLOSCOPE_RETURN_IF_ERROR(EstimateWork(module, options).status());
  return given.empty() ? InputMaker(module).Arguments(seed, style) : given.front().arguments;
}

absl::StatusOr<std::vector<Literal>> SeededArguments(const HloModule& module,
                                                     const EvalOptions& options) {
  return Inputs{.seed = options.seed}.Arguments(module, options);
}

bool FitParameters(absl::Span<const Literal> arguments, const HloModule& module) {
  return std::ranges::equal(arguments, module.entry()->parameters(),
                            [](const Literal& argument, const HloInstruction* parameter) {
                              return Compatible(argument.shape(), parameter->shape());
                            });
}

absl::StatusOr<Inputs> ChooseInputs(const InputRequest& request, const HloModule& module,
                                    absl::FunctionRef<Snapshots()> snapshots) {
  Inputs inputs{.seed = request.seed.value_or(0),
                .style = request.style.value_or(InputStyle::kOrdinary)};
  if (!request.files.empty()) {
    inputs.source = Inputs::Source::kFiles;
    HLOSCOPE_ASSIGN_OR_RETURN(inputs.given.emplace_back().arguments,
                              ReadArguments(module, request.files));
  }
  if (!request.files.empty() || request.seed || request.style) return inputs;
  for (absl::StatusOr<Snapshot>& snapshot : snapshots()) {
    if (snapshot.ok() && !FitParameters(snapshot->arguments, module)) {
      snapshot = Invalid("the arguments in %s do not fit the module's parameters", snapshot->file);
    }
    if (snapshot.ok()) {
      inputs.source = Inputs::Source::kSnapshot;
      inputs.given.push_back(*std::move(snapshot));
    } else {
      inputs.warnings.push_back(
          absl::StrCat("a snapshot is not used: ", snapshot.status().message()));
    }
  }
  return inputs;
}

absl::StatusOr<std::vector<Literal>> ReadArguments(const HloModule& module,
                                                   absl::Span<const std::string> paths) {
  int64_t array_count = 0;
  for (const HloInstruction* parameter : module.entry()->parameters()) {
    array_count += std::ranges::count_if(parameter->shape().Leaves(), &Shape::is_array);
  }
  if (array_count != std::ssize(paths)) {
    return Invalid("%s takes %s, but got %s", module.name(), Count(array_count, "array"),
                   Count(paths.size(), "input file"));
  }
  std::vector<Literal> arguments;
  const std::string* path = paths.begin();
  for (const HloInstruction* parameter : module.entry()->parameters()) {
    ShapeIndex root;
    const auto read = [&](const Shape& shape, const ShapeIndex&) {
      return ReadArray(*path++, *parameter, shape);
    };
    HLOSCOPE_ASSIGN_OR_RETURN(arguments.emplace_back(), Assemble(parameter->shape(), root, read));
  }
  return arguments;
}

}  // namespace hloscope
