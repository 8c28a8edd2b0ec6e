#pragma once

#include <cstdint>
#include <optional>

#include <absl/status/statusor.h>

#include "core/ir/module.h"
#include "core/ir/rewrite/rewrite_log.h"

namespace hloscope {

// A change to the ShapeLayout of one entry parameter, or of the result.
struct EntryLayoutEdit {
  enum class Action : uint8_t { kSet, kSetToDefault, kClear };

  std::optional<int64_t> parameter;  // None for the result.
  ShapeIndex index;                  // Within it. kSet needs an array there.
  Action action = Action::kSetToDefault;
  Layout layout;  // For kSet.
};

// Makes the change as one rewrite, or as none if the layout is that already. Instructions keep
// their own layouts: the entry layout is what the caller of the module sees, and a compiler copies
// between the two. On an error the module is untouched.
absl::StatusOr<RewriteLog> EditEntryLayout(const EntryLayoutEdit& change, HloModule& module);

}  // namespace hloscope
