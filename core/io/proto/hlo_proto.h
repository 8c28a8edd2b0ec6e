#pragma once

// HLO as protocol buffers. This is the folder's only public header, and has no protobuf in it.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

#include "core/ir/module.h"

namespace hloscope {

// Whether the contents begin like an HloModuleProto, or like one of the messages that hold one
// (HloProto, HloSnapshot, HloUnoptimizedSnapshot), in binary or in text format.
bool IsHloProto(absl::string_view contents);
// The binary HloProto that the contents are, or that they hold as a snapshot. Empty if neither.
absl::string_view BinaryHloProtoIn(absl::string_view contents);

struct ProtoContents {
  std::unique_ptr<HloModule> module;  // Not verified.
  std::vector<Literal> arguments;     // Of a snapshot; of its first partition if it has several.
  std::vector<std::string> warnings;
  std::optional<Literal> result;  // Of a snapshot, unless its arguments were donated.
};
absl::StatusOr<ProtoContents> ReadHloProto(absl::string_view contents);

struct WrittenProto {
  std::string bytes;
  std::vector<std::string> losses;  // A sentence for each thing that has no place in them.
  bool is_whole = true;             // Nothing is lost that the module's text has.
};
// An HloModuleProto, binary or in text format. Names that repeat between computations get a number,
// as the format requires. Fields that were read and not understood are written back.
WrittenProto WriteHloProto(const HloModule& module);
WrittenProto WriteHloTextProto(const HloModule& module);

// HLO text has no place for those fields. This gives a sentence that names them, if there are any.
std::vector<std::string> ProtoFieldsLostInText(const HloModule& module);
// Hands them on to a module that was made from the text of `from`.
void CopyProtoFields(const HloModule& from, HloModule& to);

}  // namespace hloscope
