#pragma once

#include <functional>
#include <string>
#include <vector>

#include <absl/status/status.h>
#include <absl/strings/string_view.h>

#include "core/ir/rewrite/rewriter.h"

namespace hloscope {

struct Pass {
  std::string name;     // XLA's, where XLA has the same pass.
  std::string group;    // The heading that it is listed under: "Simplify", "Expand"...
  std::string summary;  // One line.
  std::function<absl::Status(Rewriter&)> run;
};

// A set of passes, by name.
class PassRegistry {
 public:
  // hloscope's own. Copy it to add yours.
  static const PassRegistry& Builtin();

  absl::Status Add(Pass pass);  // Fails if the name is taken.
  // By group, then by name.
  const std::vector<Pass>& passes() const { return passes_; }
  const Pass* Find(absl::string_view name) const;

 private:
  std::vector<Pass> passes_;
};

}  // namespace hloscope
