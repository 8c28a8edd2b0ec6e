#pragma once

// What a call of cuBLAS, cuDNN, LAPACK or the like does. Where plain HLO can say it, that HLO is
// the one account of it: evaluation, cost and the pass that expands the call all follow from it.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "core/ir/build/builder.h"
#include "core/ir/module.h"

namespace hloscope {

// A routine of LAPACK's kind. It works on the matrices in the last two dimensions.
struct SolverCall {
  enum class Routine : uint8_t {
    kCholesky,
    kLu,
    kPivotsToPermutation,
    kQr,
    kHouseholderProduct,
    kHermitianEigen,
    kSvd,
    kEigen,
    kTridiagonalSolve,
  };
  // What one result holds.
  enum class Part : uint8_t {
    kJunk,    // Whatever the library leaves there.
    kInfo,    // 0 on success.
    kMatrix,  // The packed factors, or the solution.
    kValues,  // Eigenvalues, singular values, pivots, or the scales of reflectors.
    kRealParts,
    kImaginaryParts,
    // Columns whose signs or phases are the library's choice.
    kLeftVectors,
    kRightVectors,
    kRightVectorsAdjoint,
  };

  Routine routine;
  std::vector<Part> results;
  bool lower = false;  // Which triangle it reads.
};

struct LibraryCall {
  std::string summary;             // "matmul + bias + GELU".
  std::vector<KeyValue> settings;  // The fields of its backend_config that bear on the result.
  double operations = 0;           // As in OpWork.

  // One of these two is set. The entry takes the call's operands and gives its results less the
  // scratch space, as a tuple if the call gives one.
  std::unique_ptr<HloModule> plain_hlo;
  std::optional<SolverCall> solver;
};

// Whether its target is a library's. It may still be a variant that cannot be read.
bool IsLibraryCall(const HloInstruction& instruction);

// The instruction need not verify. An error says what is not understood, and continues
// "custom call "target" ".
absl::StatusOr<LibraryCall> ReadLibraryCall(const HloInstruction& call);

// Whether it is a library call whose last result is space for the library to work in.
bool HasScratch(const HloInstruction& instruction);

// The annotations for a copy of the call that gets wider types, and is to saturate as this one
// does.
Annotations KeepingResultRange(const HloInstruction& call);

// Copies the body of a computation of any module, and whatever it calls. Gives the copy of the
// root, or of each operand of a root that is a `tuple`.
Instructions CopyBody(HloBuilder& b, const HloComputation& computation, InstructionSpan arguments);

}  // namespace hloscope
