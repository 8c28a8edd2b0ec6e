#pragma once

// Lessons: the files of resources/examples, which are compiled in, and any file that begins
// likewise:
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

#include "core/ir/while_shape/while_shape.h"

namespace hloscope {

// A small module with a lesson. It opens on `passes`, on `while_request`, on its map, or plainly.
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
  std::string chapter;  // Of the gallery. Empty for a file of the user's.
  std::string lesson;   // Plain text. Paragraphs are unwrapped, with an empty line between them.
  std::string text;     // The module, without the comment lines above it.
  std::vector<std::string> passes;
  std::optional<WhileRequest> while_request;
  bool opens_on_map = false;  // opens: map
  // The rules that the lesson says apply, and are declined. A test holds the example to them.
  std::vector<std::string> shows;
  std::vector<std::string> declines;
};

// In the order in which to read them.
const std::vector<Example>& Examples();
const Example* FindExample(absl::string_view name);
// The one that many places on. Null past either end, and for a lesson that is not of the gallery.
const Example* NextExample(const Example& example, int delta);

// Whether the text of a module begins with a lesson.
bool HasLesson(absl::string_view contents);
absl::StatusOr<Example> ParseExample(absl::string_view name, absl::string_view contents);

// Fails if the module has no such loop, or the shape or the transformer is not one.
struct ResolvedRequest {
  WhileShapeRequest request;
  const ShapeTransformer* transformer = nullptr;
};
absl::StatusOr<ResolvedRequest> Resolve(const Example::WhileRequest& request,
                                        const HloModule& module);

}  // namespace hloscope
