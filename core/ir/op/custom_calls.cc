#include "core/ir/op/custom_calls.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include "core/ir/library/readers.h"
#include "core/ir/op/work.h"

namespace hloscope {
namespace {

using Operands = absl::Span<const Shape>;

bool GivesOperand(Operands operands, const Shape& result) {
  return operands.size() == 1 && Compatible(result, operands[0]);
}

bool GivesOperands(Operands operands, const Shape& result) {
  return operands.size() == 1
             ? GivesOperand(operands, result)
             : Compatible(result, Shape::Tuple({operands.begin(), operands.end()}));
}

// A manual region's boundary, where any size may change.
bool GivesParts(Operands operands, const Shape& result) {
  const std::vector<Shape> parts = result.is_tuple() ? result.elements() : std::vector{result};
  return std::ranges::equal(operands, parts, [](const Shape& operand, const Shape& part) {
    return operand.element_type() == part.element_type() && operand.rank() == part.rank() &&
           (operand.is_array() || Compatible(operand, part));
  });
}

bool PinsOrUnpins(Operands operands, const Shape& result) {
  const auto array = [](const Shape& shape) {
    return shape.is_buffer() ? shape.element(0) : shape;
  };
  return operands.size() == 1 && Compatible(array(result), array(operands[0]));
}

bool TakesNothing(Operands operands, const Shape&) { return operands.empty(); }

bool GivesNoArray(Operands, const Shape& result) {
  return std::ranges::all_of(result.Leaves(), &Shape::is_token);
}

bool FitsPadToStatic(Operands operands, const Shape& result) {
  return operands.size() == 1 && operands[0].is_array() &&
         Compatible(result, PadToStaticShape(operands[0]));
}

bool FitsSliceToDynamic(Operands operands, const Shape& result) {
  return result.is_array() &&
         Compatible(Shape::Tuple({operands.begin(), operands.end()}), PadToStaticShape(result));
}

bool FitsTopK(Operands operands, const Shape& result) {
  if (operands.size() != 1) return false;
  const Shape& array = operands[0];
  if (array.rank() == 0 || result.tuple_size() != 2 || result.element(0).rank() != array.rank() ||
      IsComplex(array.element_type())) {
    return false;
  }
  const int64_t k = result.element(0).dimensions().back();
  const Shape values = array.WithDimension(array.rank() - 1, k);
  return k <= array.dimensions().back() &&
         Compatible(result, Shape::Tuple({values, values.WithElementType(ElementType::kS32)}));
}

double OnlyMovesData(const HloInstruction&) { return 0; }

double LibraryOperations(const HloInstruction& call) { return ReadLibraryCall(call)->operations; }

constexpr CustomCallInfo Library(absl::string_view target, decltype(CustomCallInfo::read) read) {
  return {target, CustomCall::kLibrary, nullptr, LibraryOperations, false, read};
}

// clang-format off
constexpr CustomCallInfo kCustomCalls[] = {
    {"Sharding",                                        CustomCall::kMarker,         GivesOperands,      nullptr},
    {"LayoutConstraint",                                CustomCall::kMarker,         GivesOperands,      nullptr},
    {"annotate_device_placement",                       CustomCall::kMarker,         GivesOperands,      nullptr},
    {"MoveTo{Host,Device}",                             CustomCall::kMarker,         GivesOperands,      nullptr},
    {"PinToDevice{,Sram}",                              CustomCall::kMarker,         GivesOperands,      nullptr},
    {"xla.sdy.{FuncResultSharding,PropagationBarrier}", CustomCall::kMarker,         GivesOperands,      nullptr},
    {"xla.sdy.ShardingGroup",                           CustomCall::kNoResult,       GivesNoArray,       nullptr, true},
    {"SPMDFullToShardShape",                            CustomCall::kToParts,        GivesParts,         nullptr},
    {"xla.sdy.GlobalToLocalShape",                      CustomCall::kToParts,        GivesParts,         nullptr},
    {"SPMDShardToFullShape",                            CustomCall::kToWhole,        GivesParts,         nullptr},
    {"xla.sdy.LocalToGlobalShape",                      CustomCall::kToWhole,        GivesParts,         nullptr},
    {"{Pin,Unpin}",                                     CustomCall::kPin,            PinsOrUnpins,       nullptr},
    {"{Allocate,Create}Buffer",                         CustomCall::kAllocate,       TakesNothing,       nullptr},
    {"SetBound",                                        CustomCall::kSetBound,       GivesOperand,       nullptr},
    {"PadToStatic",                                     CustomCall::kPadToStatic,    FitsPadToStatic,    OnlyMovesData},
    {"SliceToDynamic",                                  CustomCall::kSliceToDynamic, FitsSliceToDynamic, OnlyMovesData},
    {"{,__gpu$}TopK",                                   CustomCall::kTopK,           FitsTopK,           TopKOperations, false, library::TopK},
    // jax.debug.print, and the other callbacks into Python if they give nothing back.
    {"xla{,_ffi,_ffi_partitioned}_python_{cpu,gpu}_callback", CustomCall::kNoResult, GivesNoArray,       nullptr},

    Library("__cublas${gemm,lt$matmul}",                                       library::Matmul),
    Library("__cublas$lt$matmul$f8",                                           library::MatmulF8),
    Library("__cublas$triangularSolve",                                        library::CublasTriangularSolve),
    Library("__cudnn$convForward",                                             library::ConvolutionForward),
    Library("__cudnn$convBiasActivationForward",                               library::ConvolutionWithEpilogue),
    Library("__cudnn$convBackwardInput",                                       library::ConvolutionInputGradient),
    Library("__cudnn$convBackwardFilter",                                      library::ConvolutionKernelGradient),
    Library("__cudnn$norm",                                                    library::CudnnNorm),
    Library("__cudnn$fmha{,ScaleBias}Softmax",                                 library::Attention),
    Library("__cudnn$fmha{,ScaleBias}SoftmaxBackward",                         library::AttentionGradients),
    Library("__onednn$matmul",                                                 library::OneDnnMatmul),
    Library("__onednn$convolution",                                            library::OneDnnConvolution),
    Library("__onednn$softmax",                                                library::OneDnnSoftmax),
    Library("__onednn$layernorm",                                              library::OneDnnLayerNorm),
    Library("PartialReduce",                                                   library::PartialReduce),
    Library("xla.gpu.ext.cub_sort_{keys,pairs,unassigned_scratch_size}",       library::RadixSort),
    Library("__cub$DeviceRadixSort",                                           library::RadixSort),
    Library("{cu,hip}_threefry2x32_ffi",                                       library::Threefry),
    Library("{cu,hip}_lu_pivots_to_permutation",                               library::PivotsToPermutation),
    Library("lapack_{s,d,c,z}trsm_ffi",                                        library::Trsm),
    Library("lapack_{s,d,c,z}potrf_ffi",                                       library::Potrf),
    Library("lapack_{s,d,c,z}getrf_ffi",                                       library::Getrf),
    Library("lapack_{s,d,c,z}geqrf_ffi",                                       library::Geqrf),
    Library("lapack_{sor,dor,cun,zun}gqr_ffi",                                 library::Orgqr),
    Library("lapack_{ssy,dsy,che,zhe}evd_ffi",                                 library::Syevd),
    Library("lapack_{s,d,c,z}ges{dd,vd}_ffi",                                  library::Gesvd),
    Library("lapack_{s,d,c,z}geev_ffi",                                        library::Geev),
    Library("lapack_{s,d,c,z}gtsv_ffi",                                        library::Gtsv),
    Library("{cu,hip}solver_potrf_ffi",                                        library::Potrf),
    Library("__cusolver$cholesky",                                             library::Potrf),
    Library("{cu,hip}solver_getrf_ffi",                                        library::Getrf),
    Library("{cu,hip}solver_geqrf_ffi",                                        library::Geqrf),
    Library("{cu,hip}solver_orgqr_ffi",                                        library::Orgqr),
    Library("{cu,hip}solver_syevd_ffi",                                        library::Syevd),
    Library("{cu,hip}solver_gesvd_ffi",                                        library::Gesvd),
    Library("{cu,hip}solver_gesvd{j,p}_ffi",                                   library::Gesvdj),
    Library("{cu,hip}solver_geev_ffi",                                         library::Geev),
    Library("{cu,hip}sparse_gtsv2_ffi",                                        library::Gtsv),
};
// clang-format on

using RowsByTarget = absl::flat_hash_map<std::string, const CustomCallInfo*>;

void AddTargets(const std::string& pattern, const CustomCallInfo& row, RowsByTarget& rows) {
  const size_t open = pattern.find('{');
  if (open == std::string::npos) {
    rows.emplace(pattern, &row);
    return;
  }
  const size_t close = pattern.find('}');
  const std::string choices = pattern.substr(open + 1, close - open - 1);
  for (const absl::string_view choice : absl::StrSplit(choices, ',')) {
    AddTargets(absl::StrCat(pattern.substr(0, open), choice, pattern.substr(close + 1)), row, rows);
  }
}

const RowsByTarget& AllTargets() {
  static const RowsByTarget* const kRows = [] {
    auto* rows = new RowsByTarget;
    for (const CustomCallInfo& row : kCustomCalls) AddTargets(std::string(row.target), row, *rows);
    return rows;
  }();
  return *kRows;
}

}  // namespace

const CustomCallInfo* FindCustomCall(const HloInstruction& instruction) {
  const auto* attributes = instruction.attributes().get_if<CustomCallAttributes>();
  if (attributes == nullptr) return nullptr;
  const auto row = AllTargets().find(attributes->target);
  return row == AllTargets().end() ? nullptr : row->second;
}

bool IsCustomCall(const HloInstruction& instruction, CustomCall meaning) {
  const CustomCallInfo* row = FindCustomCall(instruction);
  return row != nullptr && row->meaning == meaning;
}

bool FitsItsTarget(const HloInstruction& instruction) {
  const CustomCallInfo* row = FindCustomCall(instruction);
  if (row == nullptr) return false;
  if (row->fits == nullptr) return ReadLibraryCall(instruction).ok();
  return row->fits(instruction.OperandShapes(), instruction.shape());
}

bool IsMarker(const HloInstruction& instruction) {
  return IsCustomCall(instruction, CustomCall::kMarker) && instruction.operand_count() == 1 &&
         FitsItsTarget(instruction);
}

absl::string_view TargetOf(CustomCall meaning) {
  return std::ranges::find(kCustomCalls, meaning, &CustomCallInfo::meaning)->target;
}

Shape PadToStaticShape(const Shape& array) {
  std::vector<Shape> parts(1 + array.rank(), Shape::Scalar(ElementType::kS32));
  parts[0] = array.WithoutDynamicDimensions();
  return Shape::Tuple(std::move(parts));
}

}  // namespace hloscope
