#include <memory>
#include <vector>

#include "core/io/npy.h"
#include "core/ir/build/builder.h"
#include "tests/fuzz/exercise.h"

namespace hloscope {
namespace {

// Gives the array to a module as its argument, and again as a constant.
void ExerciseArray(const Literal& array) {
  const absl::StatusOr<Literal> again = ParseNpy(ToNpy(array), array.element_type());
  Require(again.ok() && ToNpy(*again) == ToNpy(array), "an array reads back");

  const auto module = std::make_shared<HloModule>("array");
  HloBuilder b(*module, "main");
  const Dims axes = IotaDims(array.shape().rank());
  const HloInstruction* flipped = b.Reverse(b.Constant(array), axes);
  const HloInstruction* same =
      b.Compare(ComparisonDirection::kEq, b.Parameter(array.shape()), flipped);
  const std::vector<Literal> arguments = {array};
  if (b.FinishAsEntry(same).ok()) Exercise(module, &arguments);
}

}  // namespace
}  // namespace hloscope

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  for (const hloscope::ElementType type : hloscope::ArrayElementTypes()) {
    const absl::StatusOr<hloscope::Literal> array =
        hloscope::ParseNpy(hloscope::AsText(data, size), type);
    if (array.ok()) hloscope::ExerciseArray(*array);
  }
  return 0;
}
