#pragma once

#include <random>
#include <string>

#include <absl/strings/string_view.h>

namespace hloscope {

// Changes a number, a word or a line of HLO text. Unlike a change of bytes, that often leaves text
// that parses, and so reaches the verifier, the passes and the evaluator.
std::string MutateText(absl::string_view text, std::mt19937& random);

}  // namespace hloscope
