#pragma once

// The gallery: the files of resources/examples, compiled in. Each begins with comment lines:
//
//   // title: Remove what nothing uses
//   // passes: dce
//   // shows: dead-instruction
//   //
//   // The lesson, in paragraphs that an empty comment line separates.
//
// docs/writing-a-pass.md lists the keys.

#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

#include "core/ir/shape/shape.h"

namespace hloscope {

// A small module with a lesson. It opens on `passes`, on `while_request`, or on neither.
struct Example {
  // As for the while-shape command.
  struct WhileRequest {
    std::string loop;                     // while: the name of the instruction.
    ShapeIndex index;                     // index: 1,0
    std::string shape;                    // shape: bf16[4]
    std::string transformer = "default";  // transformer: infer
    bool adapt = false;                   // adapt: yes
    std::string blocked_at;               // blocked-at: the instruction that blocks, if one does.
  };

  std::string name;  // Of its file, without ".hlo".
  std::string title;
  std::string lesson;  // Plain text. Paragraphs are unwrapped, with an empty line between them.
  std::string text;    // The module, without the comment lines above it.
  std::vector<std::string> passes;
  std::optional<WhileRequest> while_request;
  // The rules that the lesson says apply, and are declined. A test holds the example to them.
  std::vector<std::string> shows;
  std::vector<std::string> declines;
};

// By name.
const std::vector<Example>& Examples();
const Example* FindExample(absl::string_view name);

absl::StatusOr<Example> ParseExample(absl::string_view name, absl::string_view contents);

}  // namespace hloscope
