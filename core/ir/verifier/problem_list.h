#pragma once

// What the parts of the verifier share. Private to this room.

#include <utility>
#include <vector>

#include <absl/status/status.h>

#include "core/base/diagnostic.h"
#include "core/ir/inference/alike_ops.h"
#include "core/ir/module.h"

namespace hloscope::verifier {

// Instructions whose shapes were found right, and whether float widths could be mixed in them.
using CheckedShapes = AlikeOps<bool>;

class ProblemList {
 public:
  // Does nothing if `status` is OK. The first line of its message continues "dot %logits ", and any
  // further lines are notes.
  void Check(const HloInstruction& instruction, const absl::Status& status) {
    if (!status.ok()) Add(&instruction, status.message());
  }
  // For a problem that no instruction has. The message is a whole sentence.
  void AddForModule(const absl::Status& status) { Add(nullptr, status.message()); }

  std::vector<Diagnostic> Take() && { return std::move(problems_); }

 private:
  void Add(const HloInstruction* instruction, absl::string_view message);

  std::vector<Diagnostic> problems_;
};

// Its sizes and layouts make sense in themselves.
absl::Status CheckWellFormed(const Shape& shape);
// Everything that can be told from one instruction and its neighbours.
void CheckInstruction(const HloInstruction& instruction, bool allow_mixed_float_widths,
                      CheckedShapes& checked, ProblemList& problems);
// The entry layout, aliases and donors.
void CheckHeader(const HloModule& module, ProblemList& problems);

}  // namespace hloscope::verifier
