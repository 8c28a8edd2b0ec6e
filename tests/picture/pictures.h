#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <absl/strings/string_view.h>

#include "core/picture/section_stack.h"

namespace hloscope {

// The entry of a module, which need not verify.
Subject EntryOf(absl::string_view text);
InstructionRef RefOf(const Subject& subject, absl::string_view name, Side side = Side::kAfter);
// The entry before and after a pass.
Subject DiffOf(absl::string_view text, const std::string& pass);

// With every section laid out.
SectionStack LaidOut(Subject subject);
// Throws, which fails the test, if it has no box.
const Box& BoxOf(const SectionStack& stack, absl::string_view name);
std::vector<std::string> BoxNames(const SectionStack& stack);
std::vector<std::string> ChipTexts(const Box& box);

// About `size` instructions, with constants, hubs, wide tuples, long edges, control edges, repeats
// and dead code.
std::string RandomModule(uint32_t seed, int size);

}  // namespace hloscope
