#pragma once

// One function per op, in files by family. Each trusts that its instruction verifies.

#include <cstdint>
#include <initializer_list>
#include <optional>

#include <absl/container/inlined_vector.h>
#include <absl/types/span.h>

#include "core/base/cancellation.h"
#include "core/base/recycler.h"
#include "core/eval/kernels/scalar_function.h"
#include "core/eval/kernels/strided.h"
#include "core/eval/kernels/tuples.h"
#include "core/ir/instruction.h"

namespace hloscope::eval {

// One run of an instruction.
struct Op {
  template <typename Kind>
  const Kind& attributes() const {
    return instruction.attributes<Kind>();
  }
  ElementType type() const { return shape.element_type(); }
  // Of the result, or of the first array of a tuple.
  const Dims& dimensions() const {
    return (shape.is_tuple() ? shape.element(0) : shape).dimensions();
  }
  const Dims& operand_dimensions(int64_t index) const {
    return operands[index].shape().dimensions();
  }
  // A kernel that may take long asks often, and then returns anything.
  bool cancelled() const { return cancellation.cancelled(); }

  const HloInstruction& instruction;
  const Shape& shape;            // Of the result: the instruction's, cut down if sizes are dynamic.
  absl::Span<Literal> operands;  // The kernel's to consume. One that is not shared can be reused.
  absl::Span<const ScalarFunction> functions;  // The instruction's callees.
  const Cancellation& cancellation;
};

// The arrays of a result need only have the right dimensions: the interpreter converts their types.
using Kernel = Literal (*)(const Op&);

// Where arrays begin, as a LaneProgram takes them.
using Addresses = absl::InlinedVector<const void*, 8, BlockAllocator<const void*>>;
Addresses AddressesOf(absl::Span<const Literal> arrays);

// elementwise.cc: the operands are the program's inputs.
Literal Elementwise(const Op& op, const LaneProgram& program);
Literal Map(const Op& op);

// movement.cc
Literal Bitcast(const Op& op);
Literal BitcastConvert(const Op& op);
Literal Broadcast(const Op& op);
Literal Concatenate(const Op& op);
Literal DynamicSlice(const Op& op);
Literal DynamicUpdateSlice(const Op& op);
Literal Iota(const Op& op);
Literal Pad(const Op& op);
Literal Reshape(const Op& op);
Literal Reverse(const Op& op);
Literal Slice(const Op& op);
Literal Transpose(const Op& op);

// indexing.cc
Literal Gather(const Op& op);
Literal Scatter(const Op& op);
// An element of an array of integers. One too large for an int64_t becomes the largest.
int64_t ReadIndex(const Literal& indices, int64_t position);

// reduction.cc
Literal Reduce(const Op& op);
Literal ReduceWindow(const Op& op);
Literal SelectAndScatter(const Op& op);

// pairwise_reduction.cc
// Makes one row of many. `halves` has room for half of them, and may be `from`.
void FoldRows(const LaneProgram& combine, ElementType type, const std::byte* from, int64_t rows,
              int64_t columns, std::byte* halves, std::byte* to);
// The type in which a reduce of that operand is done pairwise, if it can be.
std::optional<ElementType> PairwiseType(const ScalarFunction& reducer, const Shape& operand);
// With a chain, which gives the elements in that type, the operands are the chain's inputs and then
// the initial value.
Literal ReducePairwise(const Op& op, const LaneProgram* chain = nullptr);

// sorting.cc
Literal Sort(const Op& op);
Literal TopK(const Op& op);  // Also the custom call.

// dot.cc and convolution.cc
Literal Dot(const Op& op);
Literal RaggedDot(const Op& op);
Literal ScaledDot(const Op& op);
Literal Convolution(const Op& op);

// linear_algebra.cc, fft.cc and batch_norm.cc
Literal Cholesky(const Op& op);
Literal TriangularSolve(const Op& op);
Literal Fft(const Op& op);
Literal BatchNormTraining(const Op& op);
Literal BatchNormInference(const Op& op);
Literal BatchNormGrad(const Op& op);

// solvers.cc: a library call that is a SolverCall.
Literal Solver(const Op& op);
// Makes the results of a library call those of another library: with other junk, other signs or
// phases of vectors, and general eigenvalues in another order. Says whether there was any choice.
bool ChooseOtherwise(const HloInstruction& call, uint64_t key, Literal& results);

// random.cc
Literal Rng(const Op& op, uint64_t key);
Literal RngBitGenerator(const Op& op);

// plumbing.cc: ops that only pass values on.
Literal FirstOperand(const Op& op);
Literal AllOperands(const Op& op);
Literal ZerosOrToken(const Op& op);
Literal CopyStart(const Op& op);
Literal FinishTransfer(const Op& op);  // A -done that takes its result from the state of its start.
// Whether it is one of these, and so has no need to know of dynamic sizes.
bool PassesValuesOn(Kernel kernel);

}  // namespace hloscope::eval
