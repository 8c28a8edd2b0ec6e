#pragma once

#include <string>
#include <vector>

#include <absl/algorithm/container.h>
#include <absl/strings/string_view.h>

#include "core/base/ids.h"

namespace hloscope {

// A named kind of rewrite. Passes keep theirs as constants.
struct Rule {
  absl::string_view name;  // "add-zero"
  // Whether it may change how floating-point results round. Every other rule is exact.
  bool reassociates = false;
};

// One step of a pass.
struct Rewrite {
  // Whether it applied at the instruction, or removed, added or changed it.
  bool Touches(InstructionId id) const {
    return at == id || absl::c_linear_search(added, id) || absl::c_linear_search(removed, id) ||
           absl::c_linear_search(changed, id);
  }

  std::string pass;
  std::string rule;
  bool reassociates = false;
  std::string why;  // A sentence with the actual names.
  // Where it applied: an instruction of the module before the rewrite, and its computation.
  InstructionId at{};
  ComputationId computation{};
  std::vector<InstructionId> removed;
  std::vector<InstructionId> added;
  std::vector<InstructionId> changed;  // Their operands, shape, attributes, callees or root mark.
  // Which instruction took over the users of which.
  struct Replacement {
    InstructionId before;
    InstructionId after;
  };
  std::vector<Replacement> replacements;
  // Which added instructions are copies of which others: what an inlining or a fusion moved.
  struct Copy {
    InstructionId original;
    InstructionId copy;
  };
  std::vector<Copy> copies;
  std::vector<std::string> remarks;  // What it made untrue, and dropped.
};

// A near match, and the condition that failed.
struct Decline {
  std::string pass;
  std::string rule;
  std::string why;
  InstructionId at{};
};

struct RewriteLog {
  std::vector<Rewrite> rewrites;
  std::vector<Decline> declines;
  bool stopped_early = false;  // There was more to do when the limit on rewrites was reached.
};

}  // namespace hloscope
