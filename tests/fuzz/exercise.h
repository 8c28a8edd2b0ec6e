#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include <absl/strings/string_view.h>

#include "core/ir/literal/literal.h"
#include "core/ir/module.h"

namespace hloscope {

inline absl::string_view AsText(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

// Aborts, which is how a fuzzer learns of a finding, unless `holds`.
void Require(bool holds, absl::string_view promise, absl::string_view evidence = "");

// Does to a module that was read what the window would, valid or not: verifies, prints, analyses
// and compares it, and runs every pass. A valid one must also read back, stay valid, and keep its
// results, in an evaluation of bounded size. `arguments`, if there are any, are its inputs.
void Exercise(std::shared_ptr<const HloModule> module,
              const std::vector<Literal>* arguments = nullptr);

}  // namespace hloscope
