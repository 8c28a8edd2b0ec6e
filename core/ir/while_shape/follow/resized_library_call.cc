#include "core/ir/while_shape/follow/resized_library_call.h"

#include <algorithm>
#include <utility>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <nlohmann/json.hpp>

#include "core/base/json.h"
#include "core/base/status_macros.h"
#include "core/ir/library/expansion.h"

namespace hloscope::while_shape {
namespace {

absl::StatusOr<LibraryCall> ReadResized(const HloInstruction& call, const OpShapes& resized) {
  HloModule module("resized");
  HloBuilder b(module, "resized");
  InstructionSpec spec = call.Spec();
  for (size_t i = 0; i < spec.operands.size(); ++i) {
    spec.operands[i] = b.Parameter(resized.operands[i]);
  }
  for (const HloComputation*& callee : spec.callees) callee = library::CopyOf(b, *callee);
  spec.shape = *resized.declared;
  spec.attributes = resized.attributes;
  const Op trial = b.Add(std::move(spec));
  HLOSCOPE_RETURN_IF_ERROR(b.status());
  return ReadLibraryCall(*trial);
}

int64_t ElementsOfOneMatrix(const Shape& shape) {
  return Product(DimSpan(shape.dimensions()).last(std::min<int64_t>(shape.rank(), 2)));
}

int64_t RowsOf(const Shape& shape) {
  return Product(DimSpan(shape.dimensions()).first(std::max<int64_t>(shape.rank() - 1, 0)));
}

// cuBLAS is told how far one matrix of a batch is from the next, and cuDNN's attention the shape of
// its scores, which are its first product.
void UpdateSizes(const OpShapes& resized, const LibraryCall& read, Json& fields) {
  for (const auto& [key, operand] : {std::pair("lhs_stride", 0), std::pair("rhs_stride", 1)}) {
    if (fields.contains(key) && operand < std::ssize(resized.operands)) {
      fields[key] = absl::StrCat(ElementsOfOneMatrix(resized.operands[operand]));
    }
  }
  const auto scores = fields.find("intermediate_tensor_shape");
  if (scores == fields.end() || !scores->is_object() || read.plain_hlo == nullptr) return;
  for (const Op op : read.plain_hlo->entry()->instructions()) {
    if (op->opcode() != Opcode::kDot) continue;
    Json& sizes = (*scores)["dimensions"] = Json::array();
    for (const int64_t size : op->shape().dimensions()) sizes.push_back(absl::StrCat(size));
    return;
  }
}

}  // namespace

absl::StatusOr<std::string> ConfigOfResizedCall(const HloInstruction& call,
                                                const OpShapes& resized) {
  HLOSCOPE_ASSIGN_OR_RETURN(const LibraryCall read, ReadResized(call, resized));
  const std::string& text = call.annotations().backend_config;
  const Json before = ParseJsonObject(text);
  if (before.is_null()) {  // As FFI writes it. CUB is told how many rows it sorts.
    if (call.operand_count() == 0) return text;
    const auto field = [](const Shape& keys) {
      return absl::StrCat("batch_size = ", RowsOf(keys), " ");
    };
    return absl::StrReplaceAll(text,
                               {{field(call.operand(0)->shape()), field(resized.operands[0])}});
  }
  Json config = before;
  UpdateSizes(resized, read, config);
  for (Json& section : config) {
    if (section.is_object()) UpdateSizes(resized, read, section);
  }
  return config == before ? text : config.dump();
}

}  // namespace hloscope::while_shape
