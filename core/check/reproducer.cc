#include "core/check/reproducer.h"

#include <algorithm>
#include <system_error>
#include <utility>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include "core/base/file.h"
#include "core/base/status_macros.h"
#include "core/check/places/place_runner.h"
#include "core/eval/array_view.h"
#include "core/eval/compare/input_set.h"
#include "core/io/npy.h"
#include "core/io/text/parser.h"
#include "core/io/text/printer.h"
#include "core/ir/build/builder.h"
#include "core/ir/library/library_call.h"
#include "core/ir/verifier/verifier.h"

namespace hloscope {
namespace {

using ModulePair = std::array<std::shared_ptr<const HloModule>, 2>;

// A larger input repeats this many values. It is a prime, so that no two rows are alike.
constexpr int64_t kMostInputElements = 65'521;

Op Repeated(HloBuilder& b, Op values, const Shape& shape) {
  const int64_t rounds = (shape.element_count() - 1) / kMostInputElements + 1;
  const Op rows = b.Broadcast(values, {rounds, kMostInputElements}, {1});
  const Op flat = b.Reshape(rows, {rounds * kMostInputElements});
  return b.Reshape(b.SliceInDimension(flat, 0, 0, shape.element_count()), shape.dimensions());
}

// One side of a place with small inputs, and of a large result only what is around `element`.
absl::StatusOr<std::shared_ptr<const HloModule>> WithSmallEnds(const HloModule& side,
                                                               DimSpan element) {
  auto module = std::make_shared<HloModule>(side.name());
  module->mutable_header().is_scheduled = side.header().is_scheduled;
  HloBuilder b(*module, "main");
  Instructions arguments;
  for (const Op parameter : side.entry()->parameters()) {
    const Shape& shape = parameter->shape();
    const Shape small = shape.WithDimensions({kMostInputElements});
    arguments.push_back(shape.element_count() <= kMostInputElements
                            ? b.Parameter(shape, parameter->name())
                            : Repeated(b, b.Parameter(small, parameter->name()), shape));
  }
  Op result = CopyBody(b, *side.entry(), arguments)[0];
  if (const Shape shape = result->shape();
      shape.element_count() > kMostInputElements && std::ssize(element) == shape.rank()) {
    std::vector<SliceRange> box(shape.rank());
    for (int64_t d = shape.rank() - 1, room = 64; d >= 0; --d) {
      const int64_t size = std::min({shape.dimension(d), room, int64_t{8}});
      const int64_t start = std::min(element[d], shape.dimension(d) - size);
      box[d] = {start, start + size};
      room /= size;
    }
    result = b.Slice(result, std::move(box));
  }
  HLOSCOPE_RETURN_IF_ERROR(b.FinishAsEntry(result));
  return module;
}

absl::StatusOr<std::shared_ptr<const HloModule>> ReadBack(const std::string& text) {
  ParseResult parsed = ParseModule(text);
  if (parsed.module == nullptr || HasErrors(parsed.diagnostics) ||
      HasErrors(Verify(*parsed.module))) {
    return Invalid("it does not verify alone");
  }
  return std::shared_ptr<const HloModule>(std::move(parsed.module));
}

// The arguments that a comparison of the two describes in these words.
std::vector<Literal> ArgumentsCalled(const std::string& words, const ModulePair& sides,
                                     const CheckOptions& options) {
  const eval::InputSet inputs(sides[0], *sides[1], {.seed = options.inputs.seed},
                              std::max(options.input_count, 1), 0);
  for (int i = 0; i < inputs.size(); ++i) {
    if (inputs[i].Describe() == words) return inputs.Arguments(i);
  }
  return {};
}

void AddInputsAndReport(absl::Span<const Literal> arguments, const std::string& title,
                        absl::string_view what, const Verdict& verdict, Reproducer& reproducer) {
  std::string files;
  for (const Literal& argument : arguments) {
    for (const Literal& array : argument.Arrays()) {
      absl::StrAppend(&files, " --input input_", reproducer.inputs.size(), ".npy");
      reproducer.inputs.push_back(WithoutPadding(array));
    }
  }
  reproducer.report = absl::StrFormat(
      "%s\n\nbefore.hlo and after.hlo are %s. They should give the same results, and do not.\n"
      "%s\n\nTo see both results:\n  hloscope-cli run before.hlo%s\n  hloscope-cli run "
      "after.hlo%s\n\n"
      "With XLA, run them without its HLO passes (--xla_disable_all_hlo_passes), or the pass at "
      "fault may change before.hlo too.\n",
      title, what, verdict.detail, files, files);
}

absl::StatusOr<Reproducer> OfPlace(const Verdict::Witness& witness, const std::string& title,
                                   const CheckOptions& options) {
  Reproducer reproducer;
  ModulePair sides;
  for (const size_t side : {0, 1}) {
    HLOSCOPE_ASSIGN_OR_RETURN(const auto small,
                              WithSmallEnds(*witness.place[side], witness.element));
    reproducer.modules[side] = PrintModule(*small, {.metadata = false});
    HLOSCOPE_ASSIGN_OR_RETURN(sides[side], ReadBack(reproducer.modules[side]));
  }
  const Verdict again = places::ComparePlace(*sides[0], *sides[1], options);
  if (!again.witness)
    return Invalid("alone and with small inputs, its place gives: %s", again.summary);
  AddInputsAndReport(ArgumentsCalled(again.witness->input, sides, options), title,
                     "the two sides of the place at fault", again, reproducer);
  return reproducer;
}

absl::StatusOr<Reproducer> OfWholeModules(const ModuleChange& change,
                                          const Verdict::Witness& witness, const std::string& title,
                                          CheckOptions options) {
  Reproducer reproducer{{PrintModule(*change.before.module), PrintModule(*change.after.module)}};
  HLOSCOPE_ASSIGN_OR_RETURN(const auto before, ReadBack(reproducer.modules[0]));
  HLOSCOPE_ASSIGN_OR_RETURN(const auto after, ReadBack(reproducer.modules[1]));
  options.inputs.given = {{.arguments = witness.arguments}};
  options.input_count = 0;
  const Verdict again = CheckSameResults(*before, *after, options);
  if (!again.witness) return Invalid("read back from text, the modules give: %s", again.summary);
  AddInputsAndReport(witness.arguments, title,
                     "the whole modules, since no one place shows the fault", again, reproducer);
  return reproducer;
}

}  // namespace

absl::StatusOr<Reproducer> Reproducer::Of(const ModuleChange& change,
                                          const Verdict::Witness& witness, const std::string& title,
                                          const CheckOptions& options) {
  if (witness.place[0] != nullptr) return OfPlace(witness, title, options);
  if (const Verdict by_places = Checker(options).CheckPlaces(change); by_places.witness) {
    absl::StatusOr<Reproducer> small = OfPlace(*by_places.witness, title, options);
    if (small.ok()) return small;
  }
  return OfWholeModules(change, witness, title, options);
}

absl::Status Reproducer::Write(const std::filesystem::path& folder) const {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) return Invalid("cannot make %s: %s", folder.string(), error.message());
  if (!std::filesystem::is_empty(folder, error)) {
    return Invalid("%s is not empty, and a reproducer replaces no file", folder.string());
  }
  HLOSCOPE_RETURN_IF_ERROR(WriteFileAtomically(folder / "before.hlo", modules[0]));
  HLOSCOPE_RETURN_IF_ERROR(WriteFileAtomically(folder / "after.hlo", modules[1]));
  for (size_t i = 0; i < inputs.size(); ++i) {
    HLOSCOPE_RETURN_IF_ERROR(
        WriteFileAtomically(folder / absl::StrCat("input_", i, ".npy"), ToNpy(inputs[i])));
  }
  return WriteFileAtomically(folder / "README.txt", report);
}

}  // namespace hloscope
