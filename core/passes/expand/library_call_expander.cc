// Replaces each call of cuBLAS, cuDNN and the like by the plain HLO that it stands for. Spares the
// factorisations, for which HLO has no ops, and variants that are not understood.

#include "core/base/status_macros.h"
#include "core/ir/library/library_call.h"
#include "core/passes/lowering/editing.h"
#include "core/passes/sentence.h"

namespace hloscope {
namespace {

constexpr Rule kExpandLibraryCall = {"expand-library-call"};

void ExpandCall(Edit& edit, Op call, const HloComputation& plain) {
  HloBuilder& b = edit.builder();
  const Shape shape = call->shape();
  Instructions results = CopyBody(b, plain, call->operands());
  if (!shape.is_tuple()) return TakeOver(edit, call, results[0]);
  if (HasScratch(*call)) {
    const Shape& scratch = shape.elements().back();
    results.push_back(b.Broadcast(b.Scalar(scratch.element_type(), 0), scratch.dimensions()));
  }
  // A get-tuple-element takes its result from a tuple as it lies in memory.
  for (size_t i = 0; i < results.size(); ++i) {
    if (results[i]->uses().empty() && results[i]->opcode() != Opcode::kGetTupleElement) {
      edit.SetShape(results[i], results[i]->shape().WithLayoutsOf(shape.element(i)));
    }
    results[i] = InLayoutOf(b, results[i], shape.element(i));
  }
  const Op tuple = b.Tuple(results);
  TakeOver(edit, call, tuple);
  ForwardElements(edit, tuple);
}

}  // namespace

absl::Status ExpandLibraryCalls(Rewriter& rewriter) {
  for (const Op call : AllOf(rewriter, Opcode::kCustomCall)) {
    if (!rewriter.IsSound(call) || !IsLibraryCall(*call)) continue;
    const absl::string_view target = call->attributes<CustomCallAttributes>().target;
    const absl::StatusOr<LibraryCall> read = ReadLibraryCall(*call);
    if (!read.ok()) {
      rewriter.Decline(kExpandLibraryCall, call, Sentence("$0 $1.", call, read.status().message()));
    } else if (read->plain_hlo == nullptr) {
      rewriter.Decline(kExpandLibraryCall, call,
                       Sentence("No op of HLO does what $0 does: $1.", call, read->summary));
    } else if (rewriter.HasSideEffect(call)) {
      rewriter.Decline(kExpandLibraryCall, call,
                       Sentence("$0 is marked as having a side effect.", call));
    } else {
      HLOSCOPE_RETURN_IF_ERROR(
          rewriter.Apply(kExpandLibraryCall, call,
                         Sentence("$0 calls $1, which stands for $2.", call, target, read->summary),
                         [&](Edit& edit) { ExpandCall(edit, call, *read->plain_hlo->entry()); }));
    }
  }
  return absl::OkStatus();
}

}  // namespace hloscope
