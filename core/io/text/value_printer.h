#pragma once

// How text spells each type of value.

#include <cstdint>
#include <string>
#include <vector>

#include <absl/strings/string_view.h>

#include "core/ir/op/annotations.h"
#include "core/ir/op/field.h"

namespace hloscope {

// The value of any field that has a key.
std::string PrintField(const Field& field);

std::string PrintString(absl::string_view value);
// Bare if it reads back as one group in braces, and quoted otherwise.
std::string PrintStringOrDict(absl::string_view value);
std::string PrintBools(const std::vector<bool>& values);
std::string PrintSharding(const Sharding& sharding);
std::string PrintFrontendAttributes(const std::vector<KeyValue>& attributes);
// Also the fields of it that are among the `unknown` attributes. Empty if there is no field.
std::string PrintMetadata(const OpMetadata& metadata, const std::vector<KeyValue>& unknown = {});

// The fewest digits, of those that XLA tries, that read back as the same bits.
void AppendFloat(std::string& out, ElementType type, uint64_t bits);
void AppendLiteral(std::string& out, const Literal& literal, bool with_shapes);

}  // namespace hloscope
