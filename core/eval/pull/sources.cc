#include "core/eval/pull/sources.h"

#include <utility>

#include "core/base/status_macros.h"
#include "core/eval/engine/support.h"
#include "core/eval/kernels/strided.h"
#include "core/eval/pull/source_search.h"

namespace hloscope::eval {
namespace {

absl::Status Dispatch(SourceSearch& s) {
  // clang-format off
  switch (DependenceOf(s.op)) {
    case Dependence::kNone:        return absl::OkStatus();
    case Dependence::kElementwise: return OfSamePosition(s);
    case Dependence::kSlabs:       return OfSlab(s);
    case Dependence::kWhole:       return Refusal(s.op, "it cannot be run on single elements");
    default:                       break;
  }
  switch (s.op.opcode()) {
    case Opcode::kBitcast:            return OfBitcast(s);
    case Opcode::kConcatenate:        return OfConcatenate(s);
    case Opcode::kConvolution:        return OfConvolution(s);
    case Opcode::kDot:                return OfDot(s);
    case Opcode::kDynamicSlice:
    case Opcode::kDynamicUpdateSlice: return OfDynamicBox(s);
    case Opcode::kGather:             return OfGather(s);
    case Opcode::kPad:                return OfPad(s);
    case Opcode::kReduce:             return OfReduce(s);
    case Opcode::kReduceWindow:       return OfReduceWindow(s);
    case Opcode::kReshape:            return OfSamePosition(s);
    case Opcode::kScatter:            return OfScatter(s);
    case Opcode::kSelectAndScatter:   return OfSelectAndScatter(s);
    default:                          return OfView(s);
  }
  // clang-format on
}

}  // namespace

void Spread(Positions& offsets, PositionSpan steps) {
  Positions spread;
  spread.reserve(offsets.size() * steps.size());
  for (const int64_t offset : offsets) {
    for (const int64_t step : steps) spread.push_back(offset + step);
  }
  offsets = std::move(spread);
}

Positions OffsetsAlong(const Shape& array, DimSpan along) {
  const Dims strides = RowMajorStrides(array.dimensions());
  Positions offsets = {0};
  for (const int64_t d : along) {
    Positions steps(array.dimension(d));
    for (size_t i = 0; i < steps.size(); ++i) steps[i] = i * strides[d];
    Spread(offsets, steps);
  }
  return offsets;
}

int64_t OffsetOf(const Shape& array, DimSpan dims, DimSpan index) {
  return Offset(index, SelectDims(RowMajorStrides(array.dimensions()), dims));
}

absl::StatusOr<std::vector<Sources>> SourcesOf(const HloInstruction& op, const Shape& result,
                                               PositionSpan elements, OperandReader read,
                                               int64_t limit) {
  SourceSearch search{op, result, elements, read, limit, std::vector<Sources>(op.operand_count())};
  if (!elements.empty()) HLOSCOPE_RETURN_IF_ERROR(Dispatch(search));
  return std::move(search.found);
}

absl::Status TooManySources() {
  return absl::ResourceExhaustedError("its elements are each made from millions of others");
}

}  // namespace hloscope::eval
